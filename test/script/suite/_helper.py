print("loading", __name__)
shared = []
factor = 2


def double(x):
    return factor * x
