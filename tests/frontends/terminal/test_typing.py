import signal

from tests.support.ollama import hang, say
from tests.support.terminal import CTRL_C, CTRL_D, CTRL_G, CTRL_R, ENTER, ESCAPE, SHIFT_TAB, UP


def last_message(server):
    return server.requests[-1]["messages"][-1]["content"]


def test_the_model_warms_up_before_the_first_task_and_ctrl_d_leaves(repl, server):
    terminal = repl()
    terminal.wait_for(lambda: any(chat["messages"] for chat in server.chats if not chat.get("_debug_render_only")))
    terminal.press(CTRL_D)
    assert terminal.exit_status() == 0 and not server.requests


def test_several_lines_are_one_message_however_they_arrive(repl, server):
    terminal = repl()
    for keys in ("\x1b[200~one\r\ttwo\rthree\x1b[201~", "one\r\ttwo\rthree", "one\x1b\r\ttwo\x1b\rthree"):
        server.script.append(say("Noted."))
        terminal.press(keys)
        terminal.wait_for(lambda: "three\nscripted" in terminal.text)
        terminal.pause()
        terminal.ask("", "Noted.")
        assert last_message(server).endswith("one\n\ttwo\nthree")
    assert len(server.requests) == 3


def test_input_methods_wide_characters_and_broken_bytes_arrive_as_text(repl, server):
    terminal = repl(say("Noted."))
    terminal.press("ca\x7fà phe\x08ê 你好 🚀 ".encode() + b"\xe9!")
    terminal.ask("", "Noted.")
    assert last_message(server).endswith("cà phê 你好 🚀 \ufffd!")


def test_a_message_typed_during_a_command_waits_and_the_model_gets_the_output(repl, server, tmp_path):
    (tmp_path / ".env").write_text("SHOP_TOKEN=dummy-5512\n")
    terminal = repl(say("First."))
    terminal.send("!cat .env; until [ -e go ]; do sleep 0.02; done; echo released")
    terminal.wait_for("dummy-5512")
    terminal.send("next task")
    terminal.wait_for("queued: next task")
    (tmp_path / "go").touch()
    terminal.wait_for("First.")
    assert last_message(server).endswith("released\n\nnext task") and "dummy-5512" not in server.sent


def test_escape_stops_the_server_and_gives_back_the_queue(repl, server):
    terminal = repl(hang("Half an ans"), say("Still here."))
    terminal.send("the word is heron")
    terminal.wait_for("Half an")
    terminal.send("later")
    terminal.wait_for("queued: later")
    terminal.press(ESCAPE)
    terminal.wait_for(lambda: "Interrupted." in terminal.text and terminal.idle)
    assert server.abandoned.wait(10) and len(server.requests) == 1
    terminal.ask("", "Still here.")
    assert last_message(server).endswith("later") and "heron" in str(server.requests[-1])


def test_ctrl_c_stops_a_prefill_and_sigterm_restores_the_terminal(repl, server):
    terminal = repl(hang())
    terminal.send("hi")
    terminal.wait_for(lambda: server.hanging.is_set() and "reading the prompt" in terminal.text)
    terminal.press(CTRL_C)
    terminal.wait_for("Interrupted.")
    assert server.abandoned.wait(10)
    terminal.child.kill(signal.SIGTERM)
    assert terminal.exit_status() == 130
    assert terminal.raw.rfind(b"\x1b[?2004l") > terminal.raw.rfind(b"\x1b[?2004h")


def test_paths_and_commands_complete_and_files_are_attached(repl, server, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/user_service.py").write_text("LIMIT = 4417\n")
    (tmp_path / ".env").write_text("TOKEN=dummy-5512\n")
    terminal = repl(say("Seen."))
    terminal.press("is @property in @usrsv")
    terminal.wait_for("src/user_service.py")
    terminal.press("\t")
    terminal.wait_for("@src/user_service.py")
    terminal.press("used?")
    terminal.ask("", "Seen.")
    assert "Attached src/user_service.py" in terminal.text and "LIMIT = 4417" in last_message(server)
    terminal.ask("read @.env", "cannot be attached")
    assert len(server.requests) == 1
    terminal.press("/comp")
    terminal.wait_for("shorten the conversation")


def test_history_outlives_the_run_and_the_editor_writes_a_message(repl, server, tmp_path):
    first = repl(say("One."), say("Two."))
    first.ask("count the herons", "One.")
    first.ask("and the cranes", "Two.")
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\nprintf " twice" >> "$1"\n')
    editor.chmod(0o755)
    terminal = repl(say("Three."), environment={"VISUAL": str(editor)})
    terminal.press(UP)
    terminal.wait_for("> and the cranes")
    terminal.press(CTRL_C)
    terminal.wait_for(lambda: "cranes" not in terminal.text)
    terminal.press(CTRL_R + "heron")
    terminal.wait_for("> count the herons")
    terminal.press(ENTER)
    terminal.wait_for(lambda: "I-search" not in terminal.text)
    terminal.press(CTRL_G)
    terminal.wait_for("herons twice")
    terminal.press(SHIFT_TAB)
    terminal.wait_for("edit mode")
    terminal.ask("", "Three.")
    assert last_message(server).endswith("count the herons twice")
