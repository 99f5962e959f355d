"""Feedback that keeps what it is told."""

from qsarenv.core.values.feedback import Feedback


class Log:
    def __init__(self):
        self.infos, self.warnings, self.details = [], [], []
        self.feedback = Feedback(info=self.infos.append, warn=self.warnings.append, detail=self.details.append)

    def warned(self, text):
        return any(text in warning for warning in self.warnings)
