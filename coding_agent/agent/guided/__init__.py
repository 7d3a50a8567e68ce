class GuidedProtocol:
    name = "guided"
    def __init__(self, *a): pass
