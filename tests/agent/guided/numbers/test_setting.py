import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, small_model

SHOP = {
    "shop.ini": "[post]\r\nfee_cents = 250\r\nfree_from = 40\r\n",
    "prices.py": 'PRICES = {"tea": 2.50, "rum": 9.00, "milk": 1.00}\n',
    "stock.csv": "name,left\nTea,8\nRum,3\n",
    "post.py": "def fee(settings):\n    return settings['fee_cents']\n",
}
DRAFT = "def fee(settings):\n    return 1\n"


def setter(labels, reply, **fields):
    return small_model(labels, "post.py", [DRAFT], numbers=reply, **{"expects": "edit change", **fields})


def shop_with(path, old, new):
    return SHOP | {path: SHOP[path].replace(old, new)}


@pytest.mark.parametrize(
    ("task", "reply", "after"),
    [
        ("make the post fee $3.20", "post.fee_cents = 3.20 * 100", shop_with("shop.ini", "250", "320")),
        ("we have 4 more rum left", "Rum.left = Rum.left + 4", shop_with("stock.csv", "3", "7")),
        ("double the price of tea", "prices_tea = 2.50 * 2", shop_with("prices.py", "2.50", "5.00")),
    ],
)
async def test_only_the_number_changes_and_no_file_is_drafted(tmp_path, task, reply, after):
    put(tmp_path, SHOP)
    model = setter("change", reply)
    report = await guide(tmp_path, task, model)
    assert files_in(tmp_path) == after and not drafts_asked_of(model)
    assert report.confidence.level == "likely"


async def test_an_excepted_number_is_never_shown_and_may_share_a_line(tmp_path):
    put(tmp_path, SHOP)
    model = setter("change exclude", "PRICES.tea = 2.50 + 1\nPRICES.rum = 9.00 + 1")
    await guide(tmp_path, "put all prices up by 1, except for milk", model)
    assert files_in(tmp_path)["prices.py"] == 'PRICES = {"tea": 3.50, "rum": 10.00, "milk": 1.00}\n'
    assert "milk" not in model.requests[-1].messages[-1].content


@pytest.mark.parametrize(
    ("task", "labels", "reply"),
    [
        ("make the post fee $3.20", "change", "post.fee_cents = 3.20"),
        ("make the post fee $3.20", "change", "post.fee_cents = 330"),
        ("make the post fee $3.20", "change", "post.cap = 320"),
        ("make the post fee $3.20 for parcels over 17 kg", "change", "post.fee_cents = 320"),
        ("put all prices up by 1, except for the dairy", "change exclude", "PRICES.milk = 2.00"),
        ("add 1 to every stock left", "change", "Tea.left = 9\nRum.left = 5"),
        ("post is free from 5 now, whatever is left", "change change", "post.free_from = 5\nTea.left = 5"),
        ("we have 2 more rum left", "change", "Rum.left = 3 + 2\nTea.left = 8 + 2"),
        ("make the post fee $3 and turn debug off", "change change", "post.fee_cents = 300"),
        ("the post fee is 10 too high", "fix", "post.fee_cents = 250 - 10"),
    ],
)
async def test_a_choice_that_the_request_does_not_account_for_is_not_applied(tmp_path, task, labels, reply):
    put(tmp_path, SHOP)
    model = setter(labels, reply)
    await guide(tmp_path, task, model)
    assert drafts_asked_of(model) and files_in(tmp_path) | {"post.py": SHOP["post.py"]} == SHOP


@pytest.mark.parametrize(
    ("task", "labels", "reply"),
    [
        ("post costs nothing above 50", "change", "post.free_from = 50"),
        ("add 1 to every stock left", "change", "Tea.left = 9"),
        ("lower the post fee by 50 cents", "change", "post.fee_cents = 250 + 50"),
        ("price tea at 3 and rum at 8", "change change", "PRICES.tea = 8\nPRICES.rum = 3"),
    ],
    ids=["not named", "one of several", "the wrong way", "swapped"],
)
async def test_a_choice_that_leaves_doubt_is_unsure(tmp_path, task, labels, reply):
    put(tmp_path, SHOP)
    report = await guide(tmp_path, task, setter(labels, reply))
    assert report.confidence.level == "unsure" and f"`{reply.partition(' ')[0]}` from" in str(report.confidence)


async def test_a_record_is_excluded_by_a_cell_that_is_not_in_its_name(tmp_path):
    menu = "name,size,group,price\nMilk,big,dairy,3\nTea,big,leaf,2\n"
    put(tmp_path, {"menu.csv": menu})
    model = setter("change exclude", "Tea.big.price = 3")
    await guide(tmp_path, "raise the prices by 1. Don't touch the dairy", model)
    assert files_in(tmp_path) == {"menu.csv": menu.replace("leaf,2", "leaf,3")}
    assert "Milk" not in model.requests[-1].messages[-1].content


@pytest.mark.parametrize(
    ("task", "labels", "reply", "after"),
    [
        ("The post fee is $3 now.", "question", "post.fee_cents = 300", shop_with("shop.ini", "250", "300")),
        ("The post fee is $3 now.", "question", "That needs new code.", SHOP),
        ("The post fee is $3 now?", "question", "post.fee_cents = 300", SHOP),
        ("The post fee is $3 now. No edits yet", "question readonly", "post.fee_cents = 300", SHOP),
    ],
)
async def test_news_changes_a_number_or_nothing(tmp_path, task, labels, reply, after):
    put(tmp_path, SHOP)
    await guide(tmp_path, task, setter(labels, reply, expects="answer explain"))
    assert files_in(tmp_path) == after


@pytest.mark.parametrize(("verdict", "after"), [(" true", shop_with("shop.ini", "40", "50")), (" false", SHOP)])
async def test_a_condition_is_given_the_present_value(tmp_path, verdict, after):
    put(tmp_path, SHOP)
    model = setter("precondition change", "post.free_from = 50", text=verdict)
    await guide(tmp_path, "if post is free from the old sum, make that 50", model)
    assert files_in(tmp_path) == after
    assert any("`post.free_from` in shop.ini is 40." in request.prefill for request in model.requests)
