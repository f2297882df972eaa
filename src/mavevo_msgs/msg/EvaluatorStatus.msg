# An evaluator sends this several times a second while it is idle.
string service       # the full name of its Advance service
string core_version  # it gets work only if this equals the manager's
