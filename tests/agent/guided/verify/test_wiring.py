"""A new field or setting is followed into the files that the model did not name."""

import pytest

from tests.support.guided import drafted_from, drafts_asked_of, files_in, guide, put, small_model

LOADER = "function load(rows) {\n  return rows.map((row) => ({\n    name: row.name,\n    size: row.size,\n  }));\n}\n"
LINE = "function line(yarn) {\n  return [yarn.name, yarn.size];\n}\n"
WITH_LOT = LINE.replace("size]", "size, yarn.lot]")
SETTINGS = {
    "club.ini": "[ladder]\nbest_of = 3\n",
    "config.py": 'def settings(ini):\n    ini.read("club.ini")\n'
    '    return {"best_of": ini["ladder"].getint("best_of")}\n',
    "ranking.py": 'def best(scores, settings):\n    return scores[: settings["best_of"]]\n',
}
RANKING = SETTINGS["ranking.py"].replace("scores[: ", 'scores[settings["worst_of"] : ')
WIRED = {
    "club.ini": "[ladder]\nbest_of = 3\nworst_of = 2\n",
    "config.py": SETTINGS["config.py"].replace(")}", '), "worst_of": ini["ladder"].getint("worst_of")}'),
    "ranking.py": RANKING,
}


async def test_a_field_that_is_shown_is_loaded_too(tmp_path):
    put(tmp_path, {"load.js": LOADER, "line.js": LINE})
    model = small_model("add", "line.js", [WITH_LOT.strip()], values=[" row.lot, // and more"])
    report = await guide(tmp_path, "show the lot", model)
    assert files_in(tmp_path) == {"load.js": LOADER.replace("size,", "size,\n    lot: row.lot,"), "line.js": WITH_LOT}
    assert "Still open" not in report.answer


async def test_a_class_gains_the_field_with_a_default_and_its_loader_sets_it(tmp_path):
    yarns = "class Yarn:\n    name: str\n\n\ndef load(row):\n    return Yarn(row[0])\n"
    put(tmp_path, {"yarns.py": yarns, "line.py": "def line(yarn):\n    return yarn.name\n"})
    draft = "def line(yarn):\n    return yarn.name + yarn.lot"
    await guide(tmp_path, "show the lot", small_model("add", "line.py", [draft], values=[" str", "row[1])"]))
    assert files_in(tmp_path)["yarns.py"] == yarns.replace("str", "str\n    lot: str = None").replace(
        "[0]", "[0], lot=row[1]"
    )


@pytest.mark.parametrize(
    ("named", "drafts", "values"),
    [
        ("ranking.py", [RANKING], [' ini["ladder"].getint("worst_of")}', " 2"]),
        ("club.ini", [WIRED["club.ini"], RANKING], [' ini["ladder"].getint("worst_of")}']),
    ],
)
async def test_a_setting_is_followed_from_either_end(tmp_path, named, drafts, values):
    put(tmp_path, SETTINGS)
    model = small_model("add change", named, [draft.strip() for draft in drafts], values=values)
    await guide(tmp_path, "add a worst_of setting of 2 and drop that many scores", model)
    assert files_in(tmp_path) == WIRED


async def test_a_planned_loader_only_gains_the_setting(tmp_path):
    load = 'function load(read) {\n  const { shop } = read("shop.json");\n  return { shop };\n}\n'
    line = 'const { load } = require("./load");\n\nfunction line(settings) {\n  return [settings.shop, load];\n}\n'
    put(tmp_path, {"shop.json": '{"shop": 1}\n', "load.js": f"{load}\nmodule.exports = {{ load }};\n", "line.js": line})
    drafts = ['{"shop": 1, "fee": 2}', line.replace("load]", "load, settings.fee]").strip()]
    model = small_model("add", "shop.json load.js line.js", drafts, plan=" to add it to `shop.json`")
    await guide(tmp_path, "show a fee setting of 2", model)
    assert files_in(tmp_path)["load.js"].startswith(load.replace("shop }", "shop, fee }"))
    assert len(drafts_asked_of(model)) == 2


async def test_a_field_that_nothing_comes_to_use_is_reported(tmp_path):
    put(tmp_path, {"load.js": LOADER, "line.js": LINE})
    drafts = [LOADER.replace("size,", "size,\n    lot: row.lot,").strip(), LINE.strip()]
    report = await guide(tmp_path, "load the lot and show it", small_model("add add", "load.js", drafts))
    assert "`lot`, which nothing uses" in report.answer and report.confidence.level == "unsure"


@pytest.mark.parametrize(
    ("task", "named", "files", "draft"),
    [
        ("load the lot too", "load.js", {"load.js": LOADER}, LOADER.replace("size,", "size,\n    lot: row.lot,")),
        ("show the lot", "line.js", {"load.js": "function load(text) {\n  return JSON.parse(text);\n}\n"}, WITH_LOT),
        ("show the lot", "line.js", {"load.js": LOADER.replace("name:", "...row,\n    name:")}, WITH_LOT),
        ("show the lot", "line.js", {"load.js": "", "package.json": '{"name": "a", "size": 1}'}, WITH_LOT),
        ("show the lot", "line.js", {"load.js": LOADER}, LINE.replace("size]", "size, yarn.name.lot]")),
        ("show the lot", "line.js", {"user.js": "function user() {\n  return { name: 1 };\n}\n"}, WITH_LOT),
    ],
    ids=["only the field", "passed whole", "spread", "another tool's settings", "a value's own", "one name by chance"],
)
async def test_no_other_file_is_drafted_without_need(tmp_path, task, named, files, draft):
    put(tmp_path, {"line.js": LINE} | files)
    model = small_model("add", named, [draft.strip()], values=[" 1"])
    report = await guide(tmp_path, task, model)
    assert report.files_changed == (named,) and len(drafts_asked_of(model)) == 1


@pytest.mark.parametrize(("lot", "is_kept"), [("Blue sky", False), ("Kestrel", True)])
async def test_records_gain_only_the_words_that_the_user_gave(tmp_path, lot, is_kept):
    put(tmp_path, {"yarns.json": '[{"name": "Moor"}]\n', "line.js": LINE})
    drafts = [f'[{{"name": "Moor", "lot": "{lot}"}}]', WITH_LOT.strip()]
    model = small_model("add add", "yarns.json line.js", drafts)
    report = await guide(tmp_path, "Moor in yarns.json has the lot Kestrel. Show it", model)
    assert ("made up" in report.answer) != is_kept
    assert (lot in files_in(tmp_path)["yarns.json"]) == is_kept and files_in(tmp_path)["line.js"] == WITH_LOT


async def test_new_records_are_left_to_the_model(tmp_path):
    put(tmp_path, {"yarns.json": '[{"name": "Moor"}]\n', "line.js": LINE})
    model = small_model("add add", "yarns.json line.js", ['[{"name": "Moor"}, {"name": "Fen"}]', WITH_LOT.strip()])
    await guide(tmp_path, "add a sample to yarns.json and show the lot", model)
    assert "Fen" in files_in(tmp_path)["yarns.json"]


async def test_a_loader_that_the_request_names_is_drafted_whole(tmp_path):
    files = {"line.js": LINE, "load.js": f"// for line\n{LOADER}", "main.js": "load(line);\n"}
    trimmed = files["load.js"].replace("row.name,", "row.name.trim(),\n    lot: row.lot,")
    drafts = {"line.js": WITH_LOT, "load.js": trimmed, "main.js": "load(line, 1);\n"}
    put(tmp_path, files)
    model = small_model("add change change", "line.js load.js main.js", [drafted_from(drafts)], values=[" row.lot"])
    await guide(tmp_path, "in line.js show the lot and in load.js trim the name and in main.js pass 1", model)
    assert files_in(tmp_path) == drafts
