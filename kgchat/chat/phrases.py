"""The fixed replies, by language."""

PHRASES = {
    "en": {
        "unknown": "I don't know.",
        "chat": "Ask me about what I was given to read.",
        "ambiguous": "Which one do you mean: {}?",
        "yes": "Yes. ",
        "no": "No. ",
        "unlisted": "No, not in my records. ",
    },
    "zh": {
        "unknown": "我不知道。",
        "chat": "你可以问我资料里的内容。",
        "ambiguous": "你指的是哪一个：{}？",
        "yes": "是的。",
        "no": "不是。",
        "unlisted": "不是，资料里没有。",
    },
}
