# Model-written reply templates, by the decoder's forms. <items> is a list: "甲、乙和丙".
# The first of each is used most. `bare` ones follow a sentence that named the subject, and `short`
# ones serve where the user did.
value:
  - "<subject>的<relation>是<items>。"
  - "<subject>的<relation>为<items>。"
  - "资料显示，<subject>的<relation>是<items>。"
value_bare: ["<relation>是<items>。"]
values:
  - "<subject>的<relation>有<items>。"
  - "<subject>的<relation>包括<items>。"
  - "资料显示，<subject>的<relation>是<items>。"
values_bare: ["<relation>有<items>。"]
short: ["<items>。"]
predicate: ["<subject><relation><items>。", "资料显示，<subject><relation><items>。", "据记录，<subject><relation><items>。"]
labelled: ["<subject>，<relation>：<items>。", "<subject>的记录是“<relation>：<items>”。", "资料显示，<subject>，<relation>：<items>。"]
role:
  - "<relation>是<subject>的有<items>。"
  - "<items>的<relation>有<subject>。"
  - "我查到<relation>为<subject>的有<items>。"
holders: ["<items><relation><subject>。", "<relation><subject>的有<items>。", "资料显示，<items><relation><subject>。"]
match: ["符合条件（<scope>）的是<items>。", "我找到了<items>（<scope>）。", "是<items>（<scope>）。"]
matches: ["符合条件（<scope>）的有<items>。", "我找到了<items>（<scope>）。", "有<items>（<scope>）。"]
options: ["<relation>有<items>。", "<relation>包括<items>。", "我查到的<relation>有<items>。"]
count: ["共有<count>个（<scope>）。", "我找到了<count>个（<scope>）。", "总共<count>个（<scope>）。"]
none: ["没有符合条件（<scope>）的。", "我没有找到（<scope>）。", "资料里没有这种记录（<scope>）。"]
partial: ["总共有<count>个。", "这只是一部分，共<count>个。", "一共<count>个。"]
extreme:
  - "<relation><extreme>的是<items>，为<value>（<scope>）。"
  - "<items>的<relation><extreme>，是<value>（<scope>）。"
  - "是<items>，<relation>为<value>，是<extreme>的（<scope>）。"
extremes: ["<relation><extreme>的是<items>（<scope>）。", "<relation><extreme>的有<items>（<scope>）。", "<items>的<relation><extreme>（<scope>）。"]
"yes": ["是的。", "对。", "对，是的。"]
"no": ["不是。", "不对。", "不是的。"]
unlisted: ["不是，我的记录里没有。", "不，资料里没有这一条。", "据我的资料，不是，没有这条记录。"]
suggest:
  - "推荐<first>（<why>），另外还有<rest>。"
  - "可以试试<first>（<why>），或者<rest>。"
  - "你也许会喜欢<first>（<why>），还可以考虑<rest>。"
which: ["你指的是哪一个：<either>？", "你是说<either>？", "请问你想问<either>？"]
greet: ["你好！想了解什么？", "你好，请问吧。", "你好！有什么想问的？"]
thanks: ["不客气！", "不用谢。", "很高兴能帮上忙。"]
bye: ["再见！", "下次再聊！", "再见，慢走。"]
agree: ["好的，还想了解什么？", "嗯，还有别的想问的吗？", "好，还有什么想问的？"]
help: ["我可以查询知识库里的事实，筛选、统计，也能推荐相似的内容。", "你可以问我知识库里的内容。", "我能回答知识库里的问题，也能推荐。"]
wellbeing: ["我很好，谢谢！想了解什么？", "挺好的，你想问什么？", "很好，谢谢你。"]
unknown: ["我不知道。"]
