"""Everyday words for common values. Each word of a group also names the others."""

_GROUPS = """
horror, scary, spooky, creepy; comedy, funny, comedic, hilarious; romance, romantic, love story;
science fiction, sci-fi; animation, animated, cartoon, cartoons; history, historical;
biography, biopic, biographical; documentary, docs; thriller, suspense, suspenseful;
family, kids, kid friendly, family friendly; music, musical; sport, sports; drama, dramatic;
wood, wooden; wool, woollen, woolen; gold, golden; grey, gray; female, woman, women; male, man, men;
United States, USA, United States of America, U.S.A., America, American;
United Kingdom, UK, Britain, Great Britain, British; England, English; Scotland, Scottish;
Ireland, Irish; Wales, Welsh; France, French; Germany, German; Italy, Italian; Spain, Spanish;
Portugal, Portuguese; Netherlands, Holland, Dutch; Belgium, Belgian; Switzerland, Swiss;
Austria, Austrian; Sweden, Swedish; Norway, Norwegian; Denmark, Danish; Finland, Finnish;
Iceland, Icelandic; Poland, Polish; Czechia, Czech Republic, Czech; Hungary, Hungarian;
Romania, Romanian; Greece, Greek; Turkey, Turkish; Russia, Russian; Ukraine, Ukrainian;
China, Chinese; Japan, Japanese; South Korea, Korea, Korean; Taiwan, Taiwanese; India, Indian;
Thailand, Thai; Vietnam, Vietnamese; Indonesia, Indonesian; Iran, Iranian; Israel, Israeli;
Lebanon, Lebanese; Egypt, Egyptian; Morocco, Moroccan; Nigeria, Nigerian; Kenya, Kenyan;
Ethiopia, Ethiopian; South Africa, South African; Canada, Canadian; Mexico, Mexican; Cuba, Cuban;
Brazil, Brazilian; Argentina, Argentine, Argentinian; Chile, Chilean; Peru, Peruvian;
Colombia, Colombian; Australia, Australian; Europe, European; Asia, Asian; Africa, African;
North America, North American; South America, South American;
恐怖, 吓人, 鬼片; 喜剧, 搞笑; 爱情, 浪漫; 动画, 卡通, 动漫; 中国, 国产
"""
SYNONYMS = [[word.strip() for word in group.split(",")] for group in _GROUPS.split(";")]
