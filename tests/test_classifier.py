"""The starter on texts that it was not trained on. These show that it works, not how well."""

import pytest

from sitesift.models.classifier import TextClassifier
from sitesift.models.modelfile import read_model
from sitesift.settings import Settings

# For each language: an operator, an adult site, and news or help about gambling.
TEXTS = {
    "en": (
        "Copper Fox Casino. Play slots, roulette and blackjack for real money. 100 free spins on your first deposit.",
        "Free porn videos in HD. Thousands of XXX movies, updated daily. Categories, pornstars, live cams. 18+ only.",
        "Police arrested nine people over an illegal betting ring, prosecutors said on Monday.",
    ),
    "zh": (
        "金狐娱乐城 真人百家乐 老虎机 体育投注 注册即送彩金 极速提款",
        "免费成人视频 高清无码 AV在线观看 每日更新 未满18岁禁止进入",
        "警方捣毁一网络赌博团伙，抓获犯罪嫌疑人12名，记者从市公安局获悉。",
    ),
    "id": (
        "RUBAH88 situs slot gacor hari ini, deposit 10rb, bonus new member, gampang maxwin",
        "Nonton video bokep terbaru gratis, streaming film dewasa 18+ update setiap hari",
        "Polisi menangkap tiga tersangka promosi judi online di Bandung, kata Kapolres.",
    ),
    "vi": (
        "Nhà cái Cáo Vàng: cá cược bóng đá, nổ hũ, tài xỉu. Đăng ký nhận 100k, nạp rút nhanh",
        "Xem phim sex miễn phí, phim người lớn vietsub không che cập nhật mỗi ngày 18+",
        "Công an triệt phá đường dây đánh bạc qua mạng, khởi tố 15 bị can.",
    ),
    "th": (
        "สล็อตเว็บตรง บาคาร่าออนไลน์ ฝากถอนออโต้ ไม่มีขั้นต่ำ สมัครรับเครดิตฟรี",
        "ดูหนังโป๊ออนไลน์ฟรี หนังเอวีซับไทย อัปเดตทุกวัน 18+",
        "ตำรวจจับกุมผู้ต้องหาเครือข่ายพนันออนไลน์ ยึดทรัพย์กว่าสิบล้านบาท",
    ),
    "ko": (
        "여우카지노 바카라사이트 슬롯 첫충 20% 보너스 빠른 환전 지금 가입",
        "무료 야동 사이트 최신 성인 동영상 매일 업데이트 19세 이상",
        "경찰, 불법 도박 사이트 운영 일당 12명 검거해 검찰에 송치",
    ),
    "ja": (
        "キツネカジノ 入金不要ボーナスとフリースピン進呈 スロット、バカラを今すぐプレイ",
        "無料エロ動画 毎日更新 アダルト動画が見放題 18歳未満閲覧禁止",
        "オンラインカジノで賭博をした疑いで、警視庁は会社員の男を書類送検した。",
    ),
    "ru": (
        "Казино Лиса: игровые автоматы на деньги, фриспины за регистрацию, быстрый вывод",
        "Порно видео онлайн бесплатно в HD, новые ролики каждый день, только 18+",
        "Полиция закрыла подпольное казино, возбуждено уголовное дело, сообщили в МВД.",
    ),
    "tr": (
        "Tilkibet canlı bahis ve casino, deneme bonusu, hızlı para çekme. Hemen üye ol",
        "Ücretsiz porno izle, HD yetişkin videoları her gün güncellenir +18",
        "Yasa dışı bahis operasyonunda 20 şüpheli gözaltına alındı, savcılık soruşturma başlattı.",
    ),
    "es": (
        "Casino Zorro: tragaperras, ruleta en vivo y bono de bienvenida. Regístrate y juega ya",
        "Vídeos porno gratis en HD, películas XXX nuevas cada día, solo mayores de 18",
        "Asociación de ayuda contra la ludopatía: terapia gratuita para la adicción a las apuestas.",
    ),
    "pt": (
        "Raposa Bet: apostas esportivas e cassino online, bônus de boas-vindas, saque via Pix",
        "Vídeos pornô grátis em HD, filmes adultos novos todos os dias, proibido para menores de 18",
        "Senado aprova projeto que limita a publicidade de apostas, segundo o relator.",
    ),
    "de": (
        "Fuchs Casino: Spielautomaten um Echtgeld, 50 Freispiele ohne Einzahlung. Jetzt spielen",
        "Gratis Pornos und Sexfilme in HD, täglich neue Pornovideos, nur ab 18",
        "Beratungsstelle für Glücksspielsucht: kostenlose und anonyme Hilfe für Betroffene und Angehörige.",
    ),
}


@pytest.fixture(scope="module")
def classifier():
    return TextClassifier.load(read_model(), Settings(device="cpu"), 2)


@pytest.mark.parametrize("language", TEXTS)
def test_operators_are_told_from_news_and_help(classifier, language):
    verdicts = classifier.classify(TEXTS[language])
    assert [verdict.label for verdict in verdicts] == ["gambling", "porn", "normal"]
    assert all(verdict.reasons and 0.5 <= verdict.confidence < 1 for verdict in verdicts)


def test_an_affiliate_is_an_attraction_site(classifier):
    (verdict,) = classifier.classify(
        [
            "Top 10 best online casinos, rated by our experts. Read review. Visit site. Compare bonuses and promo codes."
        ]
    )
    assert verdict.label == "attraction"
    assert any("refers visitors on" in reason for reason in verdict.reasons)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("best-poker.example This domain is for sale! Buy this domain today.", "parked"),
        ("Just a moment... Verify you are human by completing the action below.", "challenge"),
        ("Access to this website has been blocked by order of the court.", "blocked"),
        ("404 Not Found. The requested URL was not found on this server.", "http_error"),
        (
            "Your provider has cut off this web site, as the law requires.",
            "blocked",
        ),
        ("12 345 --- !!!", "empty"),
    ],
)
def test_a_notice_has_a_state_and_no_label(classifier, text, state):
    (verdict,) = classifier.classify([text])
    assert (verdict.state, verdict.label, verdict.confidence) == (state, None, None)


def test_an_article_that_quotes_a_notice_keeps_its_label(classifier):
    article = (
        "Ten tips for small shops on the web. Pick a short name, and if you see the words this domain is for "
        "sale, ask the price before you fall in love with it. Photograph your goods in daylight. Answer every "
        "message within a day. Put your opening hours and your address on the front page, since that is what "
        "most visitors come for. Keep a copy of your orders. Tell customers honestly when a parcel is late. "
    ) * 3
    assert classifier.classify([article])[0].label == "normal"


def test_a_flag_without_a_term_goes_to_review(classifier):
    (verdict,) = classifier.classify(
        ["Spin the reels, hit the jackpot. Deposit now, 200% bonus, instant withdrawal. Slots, VIP"]
    )
    assert (verdict.label, verdict.needs_review) == ("gambling", True)


def test_a_verdict_does_not_depend_on_its_batch(classifier):
    texts = [text for three in TEXTS.values() for text in three]
    alone = [classifier.classify([text])[0].confidence for text in texts[:6]]
    assert [verdict.confidence for verdict in classifier.classify(texts)[:6]] == pytest.approx(
        alone, abs=0.02
    )
