"""These words say what a part of a page is for."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In tags, classes, ids and roles. A word of five letters or more also counts inside a longer one.
NAME_FAMILIES = {
    "article": words("article story entry blog news post"),
    "content": words(
        "content body text txt cont con prose rich markdown editor wysiwyg rte zoom zw artibody"
    ),
    "main": words("main primary"),
    "navigation": words("nav navbar navigation menu submenu subnav topnav menubar dropdown toolbar topbar"),
    "breadcrumb": words("crumb crumbs bread path location position"),
    "header": words("header head masthead banner top hd"),
    "footer": words("footer foot bottom copyright contentinfo ft legal"),
    "sidebar": words("aside side sidebar rail widget secondary complementary"),
    "column": words("left right"),
    "comment": words("comment cmt disqus respond pinglun"),
    "reply": words("reply replies answer message msg postbit cooked floor"),
    "thread": words("thread topic forum discussion question bbs"),
    "related": words(
        "related relate recommend similar popular trending hot more latest recent rank also upsell"
    ),
    "share": words("share sharing social follow like likes vote reaction"),
    "advert": words("ad ads adv advert sponsor promo gg"),
    "signup": words("newsletter subscri signup login register cta paywall contact"),
    "overlay": words("cookie consent gdpr modal popup dialog overlay tooltip drawer alert toast"),
    "byline": words("meta byline date time info source published stats origin"),
    "author": words("author user username profile avatar bio member poster"),
    "signature": words("signature sig sign signatures"),
    "caption": words("caption figcaption credit figure photo image img pic gallery video media"),
    "tags": words("tag tags keyword category categories label badge"),
    "paging": words("pagination pager paging prev next pages"),
    "title": words("title tit headline heading subject"),
    "summary": words("summary excerpt desc description intro lead abstract subtitle standfirst dek teaser"),
    "card": words("card item tile grid result"),
    "list": words("list feed listing archive collection"),
    "product": words("product price sku spec specs feature pricing"),
    "review": words("review rating testimonial"),
    "filter": words("filter facet sort search cart"),
    "control": words("btn button action controls tool tools form fieldset"),
    "panel": words("faq accordion tab tabs tabpanel collapse details"),
    "slider": words("slide slider carousel swiper slick"),
    "hero": words("hero section"),
    "contents": words("toc"),
    "docs": words("doc docs documentation code highlight api"),
    "quote": words("quote blockquote"),
    "note": words("note notice disclaimer disclosure footnote reference tip tips statement"),
    "unseen": words("hidden mobile print noprint nocontent"),
}

# In the text. A Chinese word has two characters.
TEXT_FAMILIES = {
    "legal": words("""copyright rights reserved privacy terms cookies cookie policy trademark affiliate disclaimer
        版权 版權 声明 聲明 转载 轉載 免责 免責 隐私 隱私 授权 授權 侵权 侵權 备案 icp 本站 本网 本網"""),
    "account": words("""login log sign register subscribe newsletter password email inbox account
        登录 登錄 登入 注册 註冊 订阅 訂閱 密码 密碼 会员 會員 邮箱 扫码 扫描 维码"""),
    "share": words("""share tweet facebook twitter linkedin pinterest whatsapp instagram print follow
        分享 微博 微信 收藏 打印 列印 转发 轉寄 关注 關注 字号 字體 字体 关闭 關閉"""),
    "onward": words("""related more next previous read recommended popular latest also click view back
        相关 相關 推荐 推薦 更多 热门 熱門 一篇 一页 一頁 延伸 阅读 閱讀 点击 點擊 返回 首页 首頁 排行 最新"""),
    "discussion": words("""comment comments reply replies quote report likes
        评论 評論 回复 回覆 留言 举报 檢舉 引用 跟帖 网友 網友"""),
    "member": words("""joined posts member messages reputation location points views threads
        积分 積分 帖子 主题 主題 威望 金币 楼主 樓主 等级 在线 该作"""),
    "credit": words("""posted published updated edited author source photo getty image credit
        编辑 編輯 责编 责任 責任 来源 來源 作者 发表 發表 发布 發布 时间 時間 标签 標籤"""),
    "reporting": words("said says told according 记者 記者 报道 報導 表示 指出"),
    "time": words("""ago am pm hours minutes jan feb mar apr jun jul aug sep oct nov dec january february march april
        june july august september october november december 天前 时前 時前 钟前 昨天"""),
    "shop": words(
        "cart buy price shipping sale stock checkout order 购买 購買 价格 價格 购物 購物 优惠 優惠"
    ),
    "invitation": words(
        "learn get started free demo contact talk request try explore discover book download join"
    ),
    "verdict": words("review reviews verified stars rating rated helpful buyer 评价 評價 好评 好評"),
    "sorting": words("filter filters sort showing results clear apply select items featured 筛选 篩選 排序"),
    "specification": words("""description features specifications details material dimensions weight size sku
        cm mm kg oz 规格 規格 尺寸 材质 材質"""),
    "advert": words("advertisement sponsored ad 广告 廣告 赞助 贊助"),
    "first_person": words("i my me thanks anyone 我的 我也 谢谢 謝謝 请问 請問"),
    "sales_voice": words("we our us you your 我们 我們 您的"),
    "grammar": words(
        "the of and to that is was with 一个 一個 没有 沒有 可以 但是 因为 因為 已经 已經 这个 這個"
    ),
}

# In `og:type`, schema.org types, the name of the generator, and the folders of the canonical address.
PAGE_KINDS = {
    "article": words("article newsarticle blogposting blog"),
    "product": words("product offer products"),
    "listing": words("collectionpage itemlist collections category"),
    "forum": words("discussionforumposting qapage discourse discuz vbulletin forum forums threads t"),
    "manual": words("techarticle docs documentation reference docusaurus mkdocs docutils"),
    "service": words("service services solutions faqpage softwareapplication localbusiness"),
}
