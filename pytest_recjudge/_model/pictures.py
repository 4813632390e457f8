"""How an item names a picture: by an address, or by a file's path, to which judging adds the hash of its content."""

from .fingerprint import digest

_HASH = "#sha256="


def is_address(reference: str) -> bool:
    return reference.lower().startswith(("http://", "https://"))


def written(reference: str) -> str:
    """As its user wrote it, without a hash."""
    return reference if is_address(reference) else reference.partition(_HASH)[0]


def content_hash(reference: str) -> str | None:
    """None for an address, and for a file that was not found."""
    if is_address(reference):
        return None
    return reference.partition(_HASH)[2] or None


def with_hash(path: str, hashed: str) -> str:
    return f"{path}{_HASH}{hashed}"


def picture_name(reference: str) -> str:
    """What stands for it in evidence, and so in prompts and keys. A file's name is no part of it."""
    return f"picture {content_hash(reference) or digest(reference, 32)}"
