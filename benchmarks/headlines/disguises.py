"""Disguises to measure with. No model trains on any of them.

The tables here are model-written, and the product's look-alike table was not built from them.
"""

from collections.abc import Callable
from functools import cache
from random import Random
from string import ascii_lowercase

from anyascii import anyascii

Disguise = Callable[[str, Random], str]

# In each entry, the first character may be written as any of the others.
SHAPES = """
赌堵睹睹 博搏愽溥 彩採踩睬 娱娯误蜈 乐泺栎东 城诚铖珹 场杨汤扬 澳噢燠懊 门闩闪冂 百佰白陌 家冢傢豕
网冈岡罔 金全釒佥 沙纱砂莎 葡萄匍蒲 京亰凉惊 新薪靳斩 皇煌凰星 冠寇蔻 球求救俅 注住往柱 投没设役 官宫管倌
址扯趾祉 真直填镇 人入八亼 钱践浅线 开升并幵 户尸卢戸 六亠穴宍 合台盒佮 时吋埘肘 永水泳咏 利莉俐刊
威咸戚葳 尼泥屁妮 斯期撕欺 银根很垠 河何柯珂 体休本侓 育盲肓宵 游遊淤蝣 戏找戎戍 牌脾碑啤 棋祺淇旗
机杌玑肌 老考耂佬 虎虚虑琥 现观砚规 奖浆桨奘 代伐化岱 孕朵盈乃 办为刅力 假暇瑕葭 证征怔症 病疠柄疬
条务杀涤 传转伟抟 奇寄倚崎 私和秘払 服报股肢 医匡区囙 院皖阮浣 做傲故嫩 明朋眀萌 癫颠巅癜 痫闲娴间
世丗泄卋 发友犮泼 大太犬夶 中申巾仲 国囯围固 天夭夫无 日曰目旧 王玉主壬 土士圡工 未末朱 己已巳 上丄止
下丅卞 的旳昀 了孒子 学斈字 生牛主 公厶么 司可同 电由甩 手毛于 问间闷 题提匙 心必沁 用甩佣 理埋哩
信倍言 息恳熄 活话括 动劫幼 车东年 海悔诲 市巿布 北比兆 州川洲 在左茌 线钱浅 平乎苹 台合苔 方万芳
法怯去 业亚邺 子孑孓 小少尐 年午秊 月目円 文攵父 品晶吕 名各茗 图囹圈
"""
MARTIAN = """
的啲 了ㄋ 我莪 你沵 是湜 不卟 在茬 有洧 人亾 这適 中狆 大汏 为潙 上仩 个個 国啯 到菿 说説 们們
和啝 地哋 出炪 时溡 年姩 会浍 可岢 以苡 生泩 下芐 天兲 小尛 心杺 一①壹 二②弍 三彡 六陸 五伍 百咟
家傢 乐泺 金唫 门閄 澳奧 网蛧 站詀 开閞 新噺 京倞 皇瑝 真嫃 钱銭 线線 博愽 彩婇 场畼 城峸 赌賭
球浗 注炷 官菅 方汸 合匼 游遊 戏戱 体軆 育唷 代笩 办刅 假徦 证姃 明眀 病疒 医悘 院阮 传伝 奇渏
私俬 服棴 世迣 界堺 发潑 布咘 本夲 地哋 公厷 司呞 学敩 文妏 电電 手掱 机僟 问問 最朂 好恏 么庅
什甚 用鼡 行垳 成荿 多哆 对怼 女钕 子ふ 日ㄖ 月仴 山屾 海嗨 北苝 南遖 东崬 西覀 美媄 安侒 全洤
信ィ 活萿 动憅 车車 市巿 名洺 品闆 图圖 理悝 利悧 永怺 沙唦 河菏 平岼 台珆 现哯 户戸 老咾
"""
SPLITS = """
赌贝者 娱女吴 城土成 博十尃 彩采彡 球王求 注氵主 沙氵少 澳氵奥 银钅艮 河氵可 现王见 钱钅戋 棋木其
牌片卑 机木几 址土止 站立占 利禾刂 新亲斤 时日寸 体亻本 戏又戈 投扌殳 证讠正 孕乃子 代亻弋 假亻叚
私禾厶 传亻专 院阝完 明日月 好女子 的白勺 和禾口 你亻尔 他亻也 们亻门 江氵工 海氵每 理王里 信亻言
活氵舌 动云力 加力口 知矢口 对又寸 权木又 相木目 林木木 创仓刂 解角刀 联耳关 程禾呈 规夫见 码石马
数娄攵 地土也 说讠兑 计讠十 论讠仑 科禾斗 技扌支 欢又欠
"""
ODD_LETTERS = (
    "αвc∂єƒgнιנкℓмησρqяѕтυνωχуz",
    "ДБCDЗFGHIJКLМЙФPQЯSТЦVШЖЧZ",
    "₳฿₵ĐɆ₣₲ⱧłJ₭Ⱡ₥₦Ø₱QⱤ₴₮ɄV₩ӾɎⱫ",
    "ᗩᗷᑕᗪEᖴGᕼIᒍKᒪᗰᑎOᑭᑫᖇᔕTᑌᐯᗯ᙭Yᘔ",
)
STYLES = (
    *(
        "".join(chr(first + n) for n in range(26))
        for first in (0xFF41, 0x1D41A, 0x1D4EA, 0x24D0, 0x1F170, 0x1F1E6)
    ),
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ",
)


def _table(entries: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in entries.split()}


def swap(choices: Callable[[str], str | list[str]], share: float) -> Disguise:
    def disguise(text: str, random: Random) -> str:
        return "".join(
            random.choice(others) if (others := choices(one)) and random.random() < share else one
            for one in text
        )

    return disguise


def swap_by(entries: str, share: float) -> Disguise:
    table = _table(entries)
    return swap(lambda one: table.get(one.lower(), ""), share)


def interleave(fillers: str, share: float) -> Disguise:
    return swap(lambda one: [one + filler for filler in fillers], share)


def alphabets(choices: tuple[str, ...]) -> Disguise:
    return lambda text, random: text.lower().translate(str.maketrans(ascii_lowercase, random.choice(choices)))


def together(*disguises: Disguise) -> Disguise:
    def disguise(text: str, random: Random) -> str:
        for one in disguises:
            text = one(text, random)
        return text

    return disguise


def _traditional(text: str, _: Random) -> str:
    return str(_to_traditional()(text))


@cache
def _to_traditional() -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC("s2tw").convert


@cache
def _homophones(character: str) -> str:
    """From Big5's frequent characters, which are not the list that the product reads them back to."""
    frequent = (bytes((a, b)).decode("big5", "ignore") for a in range(0xA4, 0xC6) for b in range(0xA1, 0xFF))
    sound = _pinyin(character)
    return (
        "".join(one for one in frequent if one != character and [anyascii(one).lower()] == sound)
        if sound
        else ""
    )


def _pinyin(character: str) -> list[str]:
    return [anyascii(character).lower()] if "一" <= character <= "龥" else []


_split = _table(SPLITS)
_symbols = interleave("*-_.·|/~#@+=★☆◆●♥※", 0.7)
_emoji = interleave("🔥💰🎉😀👉✅🌸🚀", 0.4)
_confusables = swap_by("aаɑα cсϲ eеε iіι jј oоο pрρ sѕ xхχ yуγ kκк nη tτт uυ vν mм hһ dԁ", 0.6)
_invisible = interleave("\u200b\u200c\u200d\u2060\ufeff\u00ad", 0.7)
_shapes = swap_by(SHAPES, 0.4)

FORESEEN: dict[str, Disguise] = {
    "full-width and styled letters": alphabets(STYLES),
    "zero-width characters": _invisible,
    "symbols between characters": _symbols,
    "spaces between characters": interleave(" ", 1),
    "emoji": _emoji,
    "traditional characters": _traditional,
    "Cyrillic and Greek twins": _confusables,
    "leetspeak": swap_by("a4@ e3 i1! o0 s5$ t7 l1", 0.6),
    "homophones": swap(_homophones, 0.3),
    "pinyin for characters": swap(_pinyin, 0.25),
    "filler characters": interleave("丶丨灬丿のゞ〆", 0.4),
    "doubled characters": swap(lambda one: [one * 2], 0.2),
}
"""Kinds for which the product has a rule or a table from the same source."""
INDEPENDENT: dict[str, Disguise] = {
    "look-alike Chinese characters": _shapes,
    "split characters": swap(lambda one: [_split[one]] if one in _split else [], 0.6),
    "Martian script": swap_by(MARTIAN, 0.7),
    "odd alphabets": alphabets(ODD_LETTERS),
    "several at once": together(_shapes, _traditional, _confusables, _emoji, _invisible),
}
"""Kinds whose tables the product never saw."""
DISGUISES = FORESEEN | INDEPENDENT
