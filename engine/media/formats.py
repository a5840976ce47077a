from cleanplate.engine.media.part import Part


def rings(part: Part) -> bool:
    return False
