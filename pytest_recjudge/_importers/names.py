"""What a log's columns are usually called."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from .._model.text import words
from .._tables.cells import name_key

Hidden = Literal["behaviour", "a label or a model's score", "an arm"]


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


#: Each field with its usual names, best first. Case, spaces and punctuation do not count.
REQUEST_FIELDS = {
    "request_id": _names("request_id req_id request impression_id slate_id list_id case case_id query_id qid 请求id"),
    "time": _names(
        "time request_time timestamp request_timestamp requested_at request_ts impression_time event_time "
        "event_timestamp served_at shown_at ts datetime date 请求时间 曝光时间 时间"
    ),
    "query": _names("query search_query query_text queries question questions search_term 搜索词 查询"),
    "arm": _names(
        "arm variant experiment_arm experiment_group exp_group ab_group test_group bucket treatment 实验组 分组"
    ),
    "tags": _names("request_tags tags tag segment"),
}
USER_FIELDS = {
    "user_id": _names("user_id uid user member_id customer_id visitor_id 用户id 用户"),
    "profile": _names("profile user_profile 用户画像"),
    "interests": _names("interests user_interests 兴趣"),
    "history": _names("history user_history 历史"),
}
ITEM_FIELDS = {
    "item_id": _names(
        "item_id item doc_id document_id docno product_id note_id post_id article_id news_id video_id movie_id "
        "content_id passage_id corpus_id sku iid 物品id 商品id 内容id 笔记id"
    ),
    "title": _names(
        "title item_title headline product_name item_name movie_title name 标题 prod_name book_title track_name"
    ),
    "text": _names(
        "text item_text body content description product_description abstract summary passage passages paragraph "
        "paragraphs document 正文 内容 detail_desc desc overview"
    ),
    "category": _names("category item_category product_class genre topic 类目 分类 main_category product_type_name"),
    "author": _names("author author_id creator creator_id publisher 作者 作者id"),
    "author_type": _names("author_type creator_type 作者类型"),
    "published_at": _names("published_at publish_time published publish_date published_date pub_date 发布时间"),
    "expires_at": _names("expires_at expire_time expires expiry expiry_date 过期时间"),
    "images": _names(
        "images image image_urls image_url image_paths image_path image_file img img_url cover cover_url cover_image "
        "thumbnail thumbnail_url pictures picture photos photo photo_url poster_url poster_path 图片 封面"
    ),
}
FIELDS = {
    **REQUEST_FIELDS,
    **USER_FIELDS,
    "position": _names("position pos rank slot item_position 位置 排名"),
    "score": _names(
        "score prediction pred predicted_score predicted_rating pred_score model_score rank_score ranking_score "
        "rec_score recommendation_score final_score 得分"
    ),
    **ITEM_FIELDS,
}
#: The last choice for an item's id, since a table may hold one of these beside an id of its own.
OTHER_ITEM_IDS = _names("book_id track_id song_id parent_asin asin isbn")
#: In an item table, the first entry of one of these is the field, and the column stays an attribute too.
PLURALS = {"category": _names("genres categories"), "author": _names("authors")}
#: The names of lists, in a log that has a row for each request.
LISTS = {
    "item_id": _names(
        "item_ids items product_ids products doc_ids docs document_ids documents post_ids article_ids video_ids "
        "movie_ids skus article_ids_inview shown_items recommended_items recommendations recs results slate impressions"
    ),
    "title": _names("titles item_titles"),
    "text": _names("texts descriptions"),
    "category": _names("categories item_categories"),
    "author": _names("authors author_ids"),
    "images": _names("images image_urls covers thumbnails"),
    "position": _names("positions ranks"),
    "click": _names(
        "clicks clicked_ids clicked_items clicked_item_ids clicked_item_id clicked_item article_ids_clicked"
    ),
}
#: Beside a query, one of these is a grade. In a feed's log it is as often a click.
GRADES = _names("gold relevance grade label target")
#: One name for the commonest signal, whatever the log calls it.
CLICKS = _names("click clicked is_click is_clicked 点击 是否点击")

_WORDS: dict[Hidden, re.Pattern[str]] = {
    "an arm": re.compile(
        r"\b(arms?|variants?|variation|buckets?|treat(ment|ed)|control|holdout|exp|expid|experiment\w*|ab|abtest\w*|"
        r"cohort|strategy|policy|algo\w*|ranker|recommender|recall|(model|test) (id|name|version|group|cell))\b|"
        r"^(model|group|group id|condition)$|实验|分桶|分组|策略|召回"
    ),
    "behaviour": re.compile(
        r"click|dwell|\b(clk|ctr|cvr|tap(s|ped)?|(dis)?like[ds]?|fav\w*|share[ds]?|save[ds]?|collect(s|ed)?|"
        r"comment(s|ed)?|follow(s|ed)?|forward(s|ed)?|purchas\w*|buy|bought|order(s|ed)?|cart|atc|conver[st]\w*|"
        r"revenue|gmv|watch\w*|play(s|ed|time)?|view(s|ed|time)?|read|stay\w*|spent|skip\w*|hid(e|den)|hate|"
        r"dismiss\w*|reported|bounce\w*|engage\w*|interact\w*|rat(ing|ings|ed)|stars?|(up|down)?votes?|reward|"
        r"feedback|finish\w*|complet\w*|scroll\w*|subscribed?|install(s|ed)?|download(s|ed)?|opened|booked|"
        r"bookmark\w*|retained|retention|propensity|pscore|action|outcome|event( type)?|time on \w+)\b|"
        r"点击|停留|点赞|收藏|转发|分享|评论|购买|下单|加购|转化|播放|完播|观看|阅读|关注"
    ),
    "a label or a model's score": re.compile(
        r"\b(label\w*|grade[ds]?|gold|truth|target|rel|relevan\w*|annotat\w*|raters?|judg\w*|verdict|guess|"
        r"scores?|scoring|confidence|prob|probs|probab\w*|pred|predict\w*|pctr|pcvr|logits?|rerank\w*|embed\w*|"
        r"affinity|similarity)\b|^(hard|y|answer)$|标注|标签值|评分|打分|得分|相关性"
    ),
}


#: A column that tells one model's or one night's list from another's.
LIST_MAKER = re.compile(
    r"\b(arms?|variants?|algo\w*|ranker|recommender|experiment\w*|treatment|model( id| name| version)?$)\b|"
    r"^((run|batch|snapshot)( id| name| date)?|version|system|method|engine|policy|strategy|bucket|dt|ds|算法|模型)$"
)
#: A column by which a model may have ordered its list.
MODEL_SCORE = re.compile(r"\b(scores?|prob|probab\w*|pred|predict\w*|p ?c[tv]r|logits?|affinity|similarity|distance)\b")

Owner = Literal["item", "user", "other"]
_OWNERS: dict[Owner, tuple[str, ...]] = {
    "item": (*_names("item product doc document post article video movie content"), *LISTS["item_id"]),
    "user": _names("user member customer visitor 用户"),
    "other": _names("request query author creator publisher category attributes"),
}


def is_named(name: str, aliases: Iterable[str]) -> bool:
    return name_key(name) in map(name_key, aliases)


@lru_cache(maxsize=4096)
def owner_of(name: str) -> Owner | None:
    """What an object under this name describes, if its keys may be fields."""
    last = name.rpartition(".")[2]
    return next((owner for owner, aliases in _OWNERS.items() if is_named(last, aliases)), None)


def is_users(name: str) -> bool:
    return words(name).startswith(("user ", "用户")) or ("." in name and owner_of(name.partition(".")[0]) == "user")


@lru_cache(maxsize=4096)
def hidden_as(name: str) -> Hidden | None:
    """Why a column of this name must not be an attribute, where a judge could see it."""
    text = words(name)
    # The second form joins what `words` split, as in pCTR.
    forms = (text, text.replace(" ", ""), words(name.rpartition(".")[2]))
    order: tuple[Hidden, ...] = ("behaviour", "an arm", "a label or a model's score")
    if re.search(r"\b(pred|predict\w*)\b|^p c[tv]r", text):
        return order[2]
    return next((kind for kind in order for form in forms if _WORDS[kind].search(form)), None)
