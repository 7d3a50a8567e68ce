"""The history as the messages of a native request."""

import json
from dataclasses import replace

from coding_agent.agent.calls.written import read_calls
from coding_agent.core.history import Step
from coding_agent.core.messages import IMAGE_NOT_SHOWN, Image, Message, ModelInfo, ToolCall


class Transcript:
    """Renders each step once, so that a long history costs a new step nothing."""

    def __init__(self, system: str, model: ModelInfo, calls_as_text: bool) -> None:
        self.calls_as_text = calls_as_text
        self._provider, self._vision = model.provider, model.vision
        self._steps: list[Step] = []
        self._messages = [Message("system", system)]

    def messages(self, steps: list[Step]) -> tuple[Message, ...]:
        if steps[: len(self._steps)] != self._steps:
            del self._steps[:], self._messages[1:]
        for step in steps[len(self._steps) :]:
            self._steps.append(step)
            if not step.hidden:
                self._messages += self._render(step)
        return tuple(self._messages)

    def _render(self, step: Step) -> list[Message]:
        reminder = not (step.task or step.correction or step.state)
        messages = [self._showing(Message("user", step.prompt, reminder=reminder), step.images)] if step.prompt else []
        if step.calls and self.calls_as_text:
            return [*messages, *self._as_text(step)]
        if step.text or step.calls:
            messages.append(replace(self._as_received(step), content=step.text, calls=step.calls))
        results = zip(step.calls, step.results, strict=True)
        return messages + [self._showing(Message("tool", r.text, answers=call), r.images) for call, r in results]

    def _showing(self, message: Message, images: tuple[Image, ...]) -> Message:
        if images and not self._vision:
            return replace(message, content=f"{message.content}\n{IMAGE_NOT_SHOWN}")
        return replace(message, images=images)

    def _as_text(self, step: Step) -> list[Message]:
        received = self._as_received(step)
        written = read_calls(received.content)
        # The model's own spelling of its calls is already in the server's cache.
        content = received.content[: written.end].rstrip()
        if len(written.found) != len(step.calls):
            content = "\n".join([step.text, *map(_spelled, step.calls)]).strip()
        results = [f"Result of {c.name}:\n{r.text}" for c, r in zip(step.calls, step.results, strict=True)]
        images = tuple(image for result in step.results for image in result.images)
        answer = self._showing(Message("user", "\n\n".join(results)), images)
        return [Message("assistant", content, received.thinking), answer]

    def _as_received(self, step: Step) -> Message:
        """The reply with its thinking, which only the provider that made it can take back."""
        if step.exchanges and (step.exchanges[-1].protocol, step.exchanges[-1].provider) == ("native", self._provider):
            return step.exchanges[-1].reply
        return Message("assistant")


def _spelled(call: ToolCall) -> str:
    return f"<tool_call>{json.dumps({'name': call.name, 'arguments': call.arguments}, ensure_ascii=False)}</tool_call>"
