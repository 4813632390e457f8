from .options import ImportOptions

Wishes = ImportOptions
