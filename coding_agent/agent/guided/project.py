class Project:
    def __init__(self, *a): pass
