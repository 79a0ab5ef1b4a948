"""The words of pages that stand in for the one that was asked for."""

from sitefacts.values.lexicon import Lexicon

# Each label is the reason code that its phrases point to.
NOTICES = Lexicon(
    challenge_page="""just a moment, one moment please, attention required, access denied,
        access to this page has been denied, checking your browser,
        checking if the site connection is secure, verify you are human, verifying you are human,
        verify that you are human, verify you're human, verify you are a human, confirm you are human,
        confirm you are a human, confirm that you are human, prove you are human, are you a human,
        are you human, are you a robot, not a robot, robot check, robot or human, bot verification,
        bot check, human verification, security check, security checkpoint, security verification,
        browser verification, pardon our interruption, unusual traffic, automated access,
        automated requests, you have been blocked, request blocked, request unsuccessful,
        request rejected, requested url was rejected, press hold, press and hold, characters you see,
        ddos protection, ddos guard, captcha, enable javascript and cookies,
        enable js and disable any ad blocker, not a bot, einen moment bitte, nur einen moment,
        zugriff verweigert, sicherheitsüberprüfung, sicherheitsabfrage, kein roboter, ein mensch sind,
        un instant, accès refusé, pas un robot, êtes un humain, êtes humain, vérification de sécurité,
        un momento, acceso denegado, un robot, eres humano, un ser humano, verificación de seguridad,
        accesso negato, ci siamo quasi, essere umano, um momento, acesso negado, um robô, é humano,
        even geduld, toegang geweigerd, geen robot, een mens bent, cierpliwości, odmowa dostępu,
        jesteś robotem, jesteś człowiekiem, okamžik, přístup odepřen, nejste robot, jste člověk, en robot,
        bir dakika lütfen, robot olmadığınızı, erişim engellendi, один момент, не робот, доступ ограничен,
        доступ запрещен, проверка браузера, вы человек, しばらくお待ちください, ロボットではありません,
        人間であること, アクセスが拒否, 请稍候, 安全验证, 人机验证, 访问被拒绝, 滑动验证, 잠시만 기다리,
        로봇이 아닙, 사람인지, لست روبوت, أنك إنسان""",
    soft_404="""not found, cannot be found, can't be found, could not be found, couldn't be found,
        could not find, couldn't find, can't find, cannot find, can't seem to find, unable to find,
        does not exist, doesn't exist, no longer exists, page is no longer available, page unavailable,
        page not available, page isn't available, page is missing, has been removed, has expired,
        nothing here, no such product, nicht gefunden, existiert nicht, nicht finden, gibt es nicht,
        gibt es leider nicht, introuvable, non trouvée, non trouvé, n'existe pas, n'existe plus,
        no encontrada, no encontrado, no se encontró, no se ha encontrado, no existe, no encontramos,
        no hemos encontrado, non trovata, non trovato, non esiste, não encontrada, não encontrado,
        não existe, não foi encontrada, niet gevonden, bestaat niet, niet vinden, nie znaleziono,
        nie istnieje, nie została znaleziona, nenalezena, nenalezen, nebyla nalezena, nebyl nalezen,
        neexistuje, hittades inte, kunde inte hittas, finns inte, ikke fundet, findes ikke, ikke funnet,
        finnes ikke, fant ikke, ei löytynyt, ei löydy, bulunamadı, не найдена, не найден, не найдено,
        не существует, не знайдено, nu a fost găsită, nem található, δεν βρέθηκε, 見つかりません,
        存在しません, 不存在, 未找到, 找不到, 찾을 수 없, 존재하지 않, غير موجود, غير موجودة,
        لم يتم العثور, नहीं मिला, không tìm thấy, tidak ditemukan""",
    outage_page="""service unavailable, service temporarily unavailable, temporarily unavailable,
        internal server error, server error, bad gateway, gateway timeout, gateway time out,
        upstream connect error, no healthy upstream, web server is down, origin is unreachable,
        backend fetch failed, application error, error establishing a database connection,
        something went wrong, an error occurred, an error has occurred, unexpected error,
        technical difficulties, too many requests, try again later, down for maintenance, under maintenance,
        scheduled maintenance, undergoing maintenance, maintenance mode, be back soon, be right back,
        be back shortly, waiting room, you are now in line, wartungsarbeiten, wartungsmodus, gleich wieder da,
        vorübergehend nicht verfügbar, vorübergehend nicht erreichbar, ein fehler ist aufgetreten,
        etwas ist schiefgelaufen, en maintenance, maintenance en cours, service indisponible,
        temporairement indisponible, une erreur est survenue, une erreur s'est produite, en mantenimiento,
        servicio no disponible, algo salió mal, ha ocurrido un error, in manutenzione,
        servizio non disponibile, si è verificato un errore, qualcosa è andato storto, em manutenção,
        serviço indisponível, algo deu errado, ocorreu um erro, in onderhoud, tijdelijk niet beschikbaar,
        er is iets misgegaan, er ging iets mis, przerwa techniczna, prace konserwacyjne, wystąpił błąd,
        coś poszło nie tak, probíhá údržba, došlo k chybě, något gick fel, underhåll pågår, noget gik galt,
        noe gikk galt, huoltokatko, bakım çalışması, bir hata oluştu, технические работы,
        техническое обслуживание, временно недоступен, что то пошло не так, произошла ошибка, технічні роботи,
        メンテナンス中, エラーが発生しました, アクセスが集中, 维护中, 系统维护, 維護中, 服务器错误, 점검 중,
        오류가 발생, 접속 대기, تحت الصيانة, حدث خطأ, đang bảo trì, sedang dalam pemeliharaan, ปิดปรับปรุง""",
    needs_javascript="""javascript, loading, wird geladen, chargement, cargando, caricamento, carregando,
        загрузка""",
    login_required="""log in, login, log on, sign in, signin, members only, opening soon, anmelden,
        anmeldung, einloggen, kundenlogin, melden sie sich an, connexion, se connecter, connectez vous,
        identifiez vous, iniciar sesión, inicia sesión, inicie sesión, acceso, accedi, accesso, entrar,
        iniciar sessão, inloggen, aanmelden, zaloguj, logowanie, přihlášení, přihlásit, logga in, log ind,
        logg inn, kirjaudu, giriş, вход, войти, войдите, авторизация, ログイン, 登录, 登入, 로그인,
        تسجيل الدخول, लॉग इन""",
)

# Words that leave a notice a notice. Any others suggest a name, as in the book "Just a Moment of Peace".
FILLERS = Lexicon(
    filler="""0, error, oops, whoops, sorry, please, wait, page, product, item, job, article, the, this,
        that, we, you, your, was, is, are, to, for, a, requested, looking, continue, what, were, sie,
        dass, sind, bestätigen, veuillez, confirmer, que, vous, n'êtes, désolé, ce, lo, sentimos, buscas,
        подтвердите, что, вы, aradığınız, عذراً, 申し訳ございません, でした, required, account, customer,
        file, url, it, http, fehler, seite, produkt, artikel, die, der, das, diese, leider, wurde, bitte,
        erreur, produit, la, le, cette, página, producto, pagina, prodotto, produto, errore, erro,
        strona, strony, produktu, stránka, sidan, siden, sivua, sayfa, ürün, ошибка, страница, товар,
        ページが, 商品が, お探しの, ページは, 页面, 頁面, 商品, 페이지를, 습니다, الصفحة, المنتج, पेज,
        पृष्ठ, site, website, store, shop, our, currently, ll, re, will, sitio, sito, сайт, 입니다, です,
        중입니다"""
)

# The first parts of paths, and the query keys, of pages that list or search.
BROWSING_WORDS = set(
    """search searchresults catalogsearch suche recherche buscar busca busqueda ricerca zoeken szukaj
    hledat sok arama category categories collection collections kategorie kategorien categorie categoria
    categorias kategori kategoria c""".split()  # noqa: SIM905
)
LOGIN_WORDS = {"login", "signin", "logon", "anmelden", "connexion", "password", "sso"}
MISSING_WORDS = {"404", "notfound", "pagenotfound", "error404"}
