"""The library's exceptions. Their messages are shown to users."""


class ClassifierError(Exception):
    """The base class. A message names the cause and, where there is one, the remedy."""


class UnreadableError(ClassifierError):
    """A file or page cannot be read, and a retry will not help.

    The message continues a sentence that starts with the file's name.
    """


class DamagedError(UnreadableError):
    """A file is corrupt or truncated, possibly because it is still being written."""


class SetupError(ClassifierError):
    """A dependency is missing, such as Tesseract or pretrained weights."""


class TrainingError(ClassifierError):
    """A model cannot be trained with these labels, this recipe or these options."""


class ModelFileError(ClassifierError):
    """A model file is damaged, or has the format of a later release."""
