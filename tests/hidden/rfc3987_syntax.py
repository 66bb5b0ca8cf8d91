"""Hides the package of this name, which builds a parser for two seconds when it is imported.

Every Jupyter program imports it through jsonschema, which does without it. No notebook has an IRI.
"""

raise ImportError("the tests hide this package")
