"""A web site with files, that also answers as Hugging Face does, and a user who watches set-up."""

import hashlib

from tests.support.server import ScriptedServer


class Site(ScriptedServer):
    def __init__(self):
        self.files, self.listings = {}, {}
        self.break_after = None  # The next longer download stops after this many bytes.
        self.honours_ranges = True
        self.redirects = {}
        super().__init__()

    def publish(self, repository, files):
        self.files |= {f"/{repository}/resolve/main/{name}": content for name, content in files.items()}
        self.listings[f"/api/models/{repository}/tree/main"] = [entry(*file) for file in files.items()]

    @property
    def downloads(self):
        return [(path.rpartition("/")[2], headers["Range"]) for path, headers in self.contacts if path in self.files]

    def route(self, exchange):
        if exchange.path in self.redirects:
            return exchange.write(b"", 302, [("Location", self.redirects[exchange.path])])
        if exchange.path in self.listings:
            return exchange.json(self.listings[exchange.path])
        if exchange.path not in self.files:
            return exchange.write(b"", 404)
        start = int(exchange.headers.get("Range", "bytes=0-")[6:-1]) if self.honours_ranges else 0
        content = self.files[exchange.path][start:]
        sent = content[: self.break_after]
        self.break_after = self.break_after if sent == content else None
        headers = [("Content-Length", str(len(content)))]
        return exchange.write(b"" if exchange.command == "HEAD" else sent, 206 if start else 200, headers)


def entry(name, content):
    fields = {"type": "file", "path": name, "size": len(content)}
    if name.endswith((".gguf", ".safetensors")):
        return fields | {"lfs": {"oid": hashlib.sha256(content).hexdigest()}}
    return fields | {"oid": hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()}


class User:
    def __init__(self, agrees=True):
        self.agrees, self.said, self.questions, self.bars = agrees, [], [], []

    def say(self, text):
        self.said.append(text)

    async def confirm(self, question):
        self.questions.append(question)
        return self.agrees

    def progress(self, label, done, total):
        self.bars.append(done / total)
