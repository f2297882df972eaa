builtin_interfaces/Time stamp
string kind    # engaged, refused, handed_over, confirmed or unconfirmed
string rule    # of a refusal or a hand-over
string detail
