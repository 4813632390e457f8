"""What users call. Each function loads what it needs, and hands it to the layers below."""
