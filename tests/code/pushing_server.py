"""A language server that only pushes diagnostics: one for each line that says BAD. HANG and DIE are obeyed."""

import json
import sys
import time


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.flush()


def check(document, text):
    if "DIE" in text:
        sys.exit(1)
    if "HANG" in text:
        time.sleep(60)
    places = [{"start": {"line": n, "character": 0}} for n, line in enumerate(text.split("\n")) if "BAD" in line]
    for found in ([], [{"range": place, "message": "bad\nwith detail"} for place in places]):
        report = {"uri": document["uri"], "version": document["version"], "diagnostics": found}
        send(method="textDocument/publishDiagnostics", params=report)


print("noise " * 50_000, file=sys.stderr)
while header := sys.stdin.buffer.readline():
    while sys.stdin.buffer.readline().strip():
        pass
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    method, parameters = message["method"], message["params"]
    if method == "initialize":
        send(id=message["id"], result={"capabilities": {}})
    elif method == "textDocument/didOpen":
        check(parameters["textDocument"], parameters["textDocument"]["text"])
    elif method == "textDocument/didChange":
        check(parameters["textDocument"], parameters["contentChanges"][0]["text"])
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "unknown method"})
