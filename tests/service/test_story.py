import pytest

from monitor.alerts.story import Telling, is_hearsay, repeats
from monitor.companies import Company, companies_in, companies_of

TOLD = "澜舟实业公告，公司未能按期偿付“23澜舟01”本息合计5.2亿元，债权人砚川信托已要求提前清偿。"


def same(new, told=TOLD):
    return repeats(Telling.of(new, ()), Telling.of(told, ()))


@pytest.mark.parametrize(
    "copy",
    [
        TOLD,
        f"【澜舟实业：债券违约】江湾快讯9月7日电，{TOLD}（海岳电讯）",
        TOLD.replace("实业公告", "实业(609001.SH)9月7日晚间发布公告称"),
        "澜舟实业：未能按期偿付“23澜舟01”本息",
        "澜舟实业：“23澜舟01”违约。澜舟实业公告，本息合计52,000万元的“23澜舟01”未能按期偿付。",
        "瀾舟實業公告，公司未能按期償付“23瀾舟01”本息合計５.２億元，債權人硯川信託已要求提前清償。",
    ],
)
def test_a_reprint_or_light_rewrite_repeats(copy):
    assert same(copy)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("澜舟实业", "澜舟控股"),
        ("澜舟实业", "新澜舟实业"),
        ("23澜舟01", "23澜舟02"),
        ("5.2亿", "5.3亿"),
        ("5.2亿", "15.2亿"),
        ("砚川信托", "禾澄信托"),
        ("已要求提前清偿", "已要求提前清偿并申请破产"),
    ],
)
def test_another_company_bond_amount_counterparty_or_stage_does_not(old, new):
    assert not same(TOLD.replace(old, new))


def test_nor_does_the_same_notice_under_a_shorter_name():
    assert not same(TOLD, TOLD.replace("澜舟实业", "新澜舟实业"))


@pytest.mark.parametrize(
    "template",
    [
        "{}因涉嫌信息披露违法违规，被中国证监会立案调查，公司称将积极配合。",
        "证监会：决定对{}涉嫌信息披露违法违规立案调查，将依法从严处理。",
        "因涉嫌信息披露违法违规，中国证监会今日决定立案调查{}",
        "岚岳集团：子公司{}收到立案告知书，涉嫌信息披露违法违规，公司将积极配合。",
    ],
)
@pytest.mark.parametrize("other", ["砚川控股", "澜川实业", "新澜舟实业", "澜舟实业二厂"])
def test_look_alikes_stay_apart_wherever_the_name_stands(template, other):
    first, second = template.format("澜舟实业"), template.format(other)
    assert same("江湾快讯9月7日电，" + first, first)
    assert not same(first, second)
    assert not same(second, first)


@pytest.mark.parametrize("addition", ["砚川控股：债券违约。", "砚川控股的一笔贷款也已逾期。"])
def test_a_round_up_that_adds_a_company_does_not_repeat(addition):
    assert not repeats(Telling.of(TOLD + addition, (addition,)), Telling.of(TOLD, (TOLD,)))


@pytest.mark.parametrize(
    ("text", "hearsay"),
    [
        ("知情人士称，澜舟实业拟裁员，消息尚未得到证实。", True),
        ("网传澜舟实业裁员，公司回应：属实。", False),
        (TOLD, False),
    ],
)
def test_hearsay(text, hearsay):
    assert is_hearsay(text) == hearsay


@pytest.mark.parametrize(
    ("text", "companies"),
    [
        ("江湾快讯9月7日电，澜舟实业（609001.SH）公告称，债券违约。", [("609001.SH", "澜舟实业")]),
        ("【＊ＳＴ澜舟：收到立案告知书】", [(None, "*ST澜舟")]),
        ("砚川控股9月7日晚间发布公告，董事长辞职。", [(None, "砚川控股")]),
        ("禾澄置业(08899.HK)公告，清盘。", [("08899.HK", "禾澄置业")]),
        ("证监会：对有关公司立案。", []),
        ("消息人士：油价将下跌。据公告，属实。", []),
    ],
)
def test_companies_are_read_from_the_text(text, companies):
    assert companies_in(text) == [Company(*company) for company in companies]


def test_an_event_goes_to_the_company_of_its_own_sentence():
    text = "澜舟实业公告，中标项目。砚川控股公告，债券违约。详情不明。"
    assert companies_of("砚川控股公告，债券违约。", text) == [Company(None, "砚川控股")]
    assert companies_of("详情不明。", text) == []
