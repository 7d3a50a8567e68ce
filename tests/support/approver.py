"""A user who answers from a script."""

from coding_agent.core.actions import Approval


class ScriptedApprover:
    """Each answer is an Approval's word, an Approval, or a function from the question to either."""

    def __init__(self, *answers, confirmations=(), choices=()):
        self._answers, self._confirmations = list(answers), list(confirmations)
        self._choices = list(choices)
        self.questions = []

    async def approve(self, question):
        self.questions.append(question)
        answer = self._answers.pop(0)
        answer = answer(question) if callable(answer) else answer
        return Approval(answer) if isinstance(answer, str) else answer

    async def confirm(self, question):
        self.questions.append(question)
        return self._confirmations.pop(0)

    async def choose(self, question, options):
        """Each choice is an index or None."""
        self.questions.append((question, list(options)))
        return self._choices.pop(0)
