"""The judge that needs no key and no server: a sentence encoder and cut points."""
