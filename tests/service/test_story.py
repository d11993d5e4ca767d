import pytest

from monitor.alerts.story import repeats
from monitor.alerts.telling import Telling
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
        f"e公司讯，{TOLD}\n责任编辑：王某",
        f"海岳电讯：{TOLD}免责声明：本文不构成投资建议。",
        TOLD.replace("未能按期偿付", "未如期兑付"),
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


FLASH = "【砚川控股：预计半年度净亏损2.1亿元】江湾快讯9月7日电，砚川控股(609002.SZ)公告称，预计2026年半年度归属于上市公司股东的净利润为亏损2.1亿元。业绩变动主要系股东岚岳投资的借款计提减值。"
FILING = "砚川控股：预计2026年上半年由盈转亏。砚川控股公告，预计2026年上半年净利润亏损21,000万元，上年同期盈利0.4亿元。业绩变动原因为股东岚岳投资的借款计提减值。"


def test_two_feeds_own_summaries_of_one_filing_repeat():
    assert same(FLASH, FILING)
    assert same(FILING, FLASH)


@pytest.mark.parametrize(
    ("old", "new"),
    [("2026年", "2025年"), ("岚岳投资", "禾澄投资"), ("2.1亿", "3.1亿"), ("砚川", "砚山")],
)
def test_but_not_with_another_period_party_or_amount(old, new):
    assert not same(FLASH.replace(old, new), FILING)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("江北厂区发生火灾，造成2人受伤", "城西厂区发生火灾，造成2人受伤"),
        (
            "董事长王某甲被留置，暂由总经理代行职责",
            "财务总监李某乙被留置，其工作已有安排，暂由总经理代行",
        ),
        ("未能偿付“21澜舟债”本息", "未能偿付“22澜舟债”本息"),
        ("未能偿付“H1澜舟01”本息", "未能偿付“H1澜舟02”本息"),
        ("未能偿付债券102101234.IB的本息", "未能偿付债券102105678.IB的本息"),
        ("未能偿付澜盈1号信托计划的本息", "未能偿付澜盈2号信托计划的本息"),
        ("未能偿付债券本金3亿，已构成违约", "未能偿付债券本金12亿，已构成违约"),
        ("未能偿付债券本金5亿元，已构成违约", "未能偿付债券本金5亿美元，已构成违约"),
        ("未能偿付银行借款本息，已构成违约", "未能偿付“21澜舟02”债券本息8亿元，已构成实质性违约"),
        ("因涉嫌信息披露违法违规被立案调查", "控股股东砚川集团因涉嫌信息披露违法违规被立案调查"),
        ("预计无法偿付债券本息，可能构成违约", "未能偿付债券本息，已构成实质性违约"),
        ("关于公司未能偿付债券本息、构成违约的说法不实", "未能偿付债券本息，构成违约"),
        ("一季度净利润同比下降，经营承压", "三季度净利润同比下降，经营承压"),
        ("到期票据1亿元中，已有3000万元逾期", "到期票据1亿元中，已有8000万元逾期"),
    ],
)
def test_one_company_s_second_notice_stays_apart(first, second):
    new, told = (f"澜舟实业公告，{notice}。" for notice in (second, first))
    assert not repeats(Telling.of(new, (new,)), Telling.of(told, (told,)))


def test_a_reprint_on_the_next_day_repeats():
    assert same(f"9月8日，{TOLD}", f"9月7日，{TOLD}")


def test_the_same_notice_under_a_shorter_name_stays_apart():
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


BOILERPLATE = "涉嫌信息披露违法违规，根据证券法和行政处罚法等法律法规，已被立案调查，调查期间各项经营活动正常开展"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"萝蘅优选{BOILERPLATE}。", f"{BOILERPLATE}，当事方是鹤岚烘焙。"),
        (
            f"证监会对萝蘅优选立案，{BOILERPLATE}。",
            f"证监会对江湾市临港新区鹤岚烘焙连锁经营立案，{BOILERPLATE}。",
        ),
    ],
)
def test_and_whatever_its_form_and_length(first, second):
    assert not same(first, second)
    assert not same(second, first)


def test_a_company_that_is_never_introduced_still_has_one_story():
    told = "穹洮地产美元债违约。穹洮地产未能在30天宽限期内支付一笔票据的2140万美元利息，构成违约。"
    new = "【穹洮地产未付票息】穹洮地产一笔票据的2140万美元利息在30天宽限期届满后仍未支付，已构成违约。"
    assert same(new, told)
    assert not same(new.replace("穹洮", "岚栖"), told)


@pytest.mark.parametrize("addition", ["砚川控股：债券违约。", "砚川控股的一笔贷款也已逾期。"])
def test_a_round_up_that_adds_a_company_does_not_repeat(addition):
    assert not repeats(Telling.of(TOLD + addition, (addition,)), Telling.of(TOLD, (TOLD,)))


def test_nor_does_a_long_one_whose_strongest_sentence_is_the_old_story():
    text = TOLD + "今日两市高开。" * 80 + "砚川控股：债券违约。"
    assert not repeats(Telling.of(text, (TOLD,)), Telling.of(TOLD, (TOLD,)))


@pytest.mark.parametrize(
    ("text", "companies"),
    [
        ("江湾快讯9月7日电，澜舟实业（609001.SH）公告称，债券违约。", [("609001.SH", "澜舟实业")]),
        ("【＊ＳＴ澜舟：收到立案告知书】", [(None, "*ST澜舟")]),
        ("砚川控股9月7日晚间发布公告，董事长辞职。", [(None, "砚川控股")]),
        ("禾澄置业(08899.HK)公告，清盘。", [("08899.HK", "禾澄置业")]),
        ("澹墟传媒：拟计提商誉减值。", [(None, "澹墟传媒")]),
        ("邃屿数据(304793.SZ)公告，被立案。", [("304793.SZ", "邃屿数据")]),
        ("砚川控股同日公告，贷款逾期。", [(None, "砚川控股")]),
        (
            "【晚间公告】1、澜舟实业：被立案；2、*ST砚川：违约。\n编辑：王某",
            [(None, "澜舟实业"), (None, "*ST砚川")],
        ),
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


def test_and_never_to_a_bystander():
    sentence = "另据悉，澜舟实业未能偿付债券本息。"
    assert companies_of(sentence, "砚川控股(609002.SZ)公告，拟回购股份。" + sentence) == []
