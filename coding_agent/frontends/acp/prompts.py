"""An editor's prompt, which comes in blocks of text, files and images, as a submission."""

import base64
import binascii
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from coding_agent.core.errors import ToolError, UsageError
from coding_agent.core.messages import Image
from coding_agent.frontends.tasks.runner import Submission, TaskRunner
from coding_agent.frontends.text import well_formed
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.images import image_from, is_image
from coding_agent.workspace.running.redaction import scan_files

ContentBlock = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)


def message_of(blocks: Sequence[ContentBlock], paths: PathPolicy) -> str:
    """The prompt as it would be typed in the REPL, where a link to a file is an @path."""
    message = ""
    for block in blocks:
        word = _words(block, paths)
        if message[-1:].strip() and word[:1].strip():
            message += " "
        message += word
    return well_formed(message).strip()


async def submission_of(blocks: Sequence[ContentBlock], runner: TaskRunner) -> Submission:
    paths = runner.session.workbench.paths
    images = [image for block in blocks if (image := _image(block, runner))]
    if not (message := message_of(blocks, paths) or ("Look at this image." if images else "")):
        raise UsageError("The prompt is empty.")
    submission = await runner.prepare(message)
    for block in blocks:
        if isinstance(resource := getattr(block, "resource", None), schema.TextResourceContents):
            name = _name(resource.uri, paths)
            text = well_formed(resource.text)
            _vet(resource.uri, text, paths)
            text = runner.fit(text, submission, name)
            submission = replace(submission, attachments=(*submission.attachments, f"{name}:\n{text}"))
    return replace(submission, images=(*submission.images, *images))


def _vet(uri: str, text: str, paths: PathPolicy) -> None:
    """Refuse a secret file, under any scheme and through any link, and learn the secrets of any other."""
    path = Path(unquote(urlsplit(uri).path))
    if paths.is_secret(path) or paths.is_secret(paths.resolve(path)):
        raise UsageError(f"Nothing was sent, since {_name(uri, paths)} may hold secrets.")
    scan_files([path], paths)  # The text may be a selection, or not yet saved.
    paths.secrets.scan(text, paths.display(path))


def _words(block: ContentBlock, paths: PathPolicy) -> str:
    match block:
        case schema.TextContentBlock():
            return block.text
        case schema.ResourceContentBlock():
            path = _path(block.uri)
            is_attached = path and (is_image(path) or paths.contains(paths.resolve(path)))
            return f'@"{paths.display(paths.resolve(path))}"' if path and is_attached else block.uri
        case schema.EmbeddedResourceContentBlock():
            return _name(block.resource.uri, paths)
    return ""


def _image(block: ContentBlock, runner: TaskRunner) -> Image | None:
    match block:
        case schema.ImageContentBlock():
            data = block.data
        case schema.EmbeddedResourceContentBlock(resource=schema.BlobResourceContents() as resource):
            data = resource.blob
        case schema.AudioContentBlock():
            raise UsageError("Nothing was sent, since the model cannot be given audio.")
        case _:
            return None
    try:
        return image_from(base64.b64decode(data), "The attachment")
    except (binascii.Error, ValueError):
        raise UsageError("Nothing was sent, since an attachment is not Base64.") from None
    except ToolError as error:
        runner.notify(f"An attachment was left out: {error}", warning=True)
        return None


def _path(uri: str) -> Path | None:
    return Path(unquote(urlsplit(uri).path)) if uri.startswith("file://") else None


def _name(uri: str, paths: PathPolicy) -> str:
    """Name a resource, with the lines that were selected, which editors give as the fragment."""
    if not (path := _path(uri)):
        return uri
    return "#".join(filter(None, [paths.display(paths.resolve(path)), urlsplit(uri).fragment]))
