OVERRIDES = {}


def T(name, default):
    return OVERRIDES.get(name, default)
