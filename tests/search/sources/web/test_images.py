from tests.support.engines import hit, source


def picture(name, title, engine="bing images"):
    return hit(f"https://a.tw/{name}", title, engines=[engine]) | {"img_src": f"https://a.tw/{name}.jpg"}


def search(customer, engine, query, pictures, **fields):
    engine.results = lambda asked: (
        pictures if asked["categories"] == "images" else [hit("https://b.tw/", query)]
    )
    reply = customer.search(query, search_depth="fast", include_images=True, **fields).json()
    return [image["description"] for image in reply["images"]], " ".join(reply.get("notices", []))


def test_images_about_something_else_and_icons_are_left_out(alice, engine):
    pictures = [
        picture("icon", "red panda", engine="lucide"),
        picture("car", "A red car"),
        picture("printer", "Printer"),
        picture("panda", "Red pandas in a tree"),
    ]
    assert search(alice, engine, "red panda", pictures) == (["Red pandas in a tree"], "")


def test_a_caption_in_the_other_script_fits(alice, engine):
    pictures = [picture("printer", "Printer"), picture("hill", "阿里山日出"), picture("tea", "乌龙茶的茶园")]
    assert search(alice, engine, "烏龍茶 茶園", pictures)[0] == ["乌龙茶的茶园"]


def test_when_no_image_fits_the_reply_says_so(alice, engine):
    images, notices = search(alice, engine, "貓砂", [picture("printer", "Printer")])
    assert (images, "found no image" in notices) == ([], True)


def test_safe_search_takes_no_image_from_an_engine_without_it(alice, engine):
    engine.sources = [source("google"), source("flickr", "images", safesearch=False)]
    pictures = [picture("tea", "tea", engine="flickr")]
    assert [search(alice, engine, "tea", pictures, safe_search=level)[0] for level in (0, 1)] == [["tea"], []]


def test_a_failed_image_search_is_said(alice, engine):
    engine.sources = [source("google"), source("bing images", "images")]
    engine.unresponsive = [["bing images", "timeout"]]
    assert search(alice, engine, "tea", []) == ([], "The image search failed, so there are no images.")


def test_a_failed_description_is_said_and_keeps_the_caption(alice, engine, site, llm, settings):
    settings.KAIWU_VISION, llm.says["Describe the image"] = settings.KAIWU_LLM, 500
    found = picture("tea", "tea") | {"img_src": site.page("/tea.png", b"PNG", content_type="image/png")}
    images, notices = search(alice, engine, "tea", [found], include_image_descriptions=True)
    assert (images, notices.startswith("1 images could not be fetched or described")) == (["tea"], True)
