# The answer to a controller file sent on `genome`.
string id      # the first 12 hexadecimal digits of the text's SHA-256
bool accepted  # and in use from the next step
string reason  # for a refusal
