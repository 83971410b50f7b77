"""The words that turn a phrase into its opposite. Most are function words, but names need them."""

_ENGLISH_VERBS = "ai are ca could did does do had has have is must need should was were wo would"
_NEGATIONS = {
    "af": "nie nooit geen sonder niks",
    "ar": "لا لم لن ليس ليست لست ما غير بدون دون بلا عدم ولا ولم ولن وليس مش مو",
    "bg": "не няма никога без нито нищо",
    "bn": "না নয় নেই নি ছাড়া",
    "br": "ne n' ket hep biken morse",
    "ca": "no mai sense ni cap tampoc res",
    "cs": "ne není nejsou nelze nejde nemohu nemůžu nikdy bez ani žádný žádná žádné nic",
    "da": "ikke aldrig ingen intet uden",
    "de": "nicht nichts nie niemals kein keine keinen keinem keiner keines keinerlei ohne weder",
    "el": "δεν δε μη μην όχι ποτέ χωρίς ούτε",
    "en": "not no never cannot without unable nor neither none nothing nobody "
    + " ".join(f"{verb}n't {verb}nt" for verb in _ENGLISH_VERBS.split()),
    "eo": "ne neniam sen nek neniu nenio",
    "es": "no nunca jamás sin ni ningún ninguna ninguno nada nadie tampoco imposible",
    "et": "ei pole mitte ilma ära",
    "eu": "ez ezin gabe inoiz",
    "fa": "نه نیست نیستم نمی بدون هرگز هیچ نشد ندارد ندارم",
    "fi": "ei en et emme ette eivät eikä enkä ilman älä",
    "fr": "ne n' pas non jamais sans ni aucun aucune rien impossible",
    "ga": "ní níl níor nach nár gan ná",
    "gl": "non nunca sen nin ningún nada",
    "gu": "નથી નહીં નહિ ન ના વગર",
    "ha": "ba babu bai ban kada",
    "he": "לא אין בלי ללא אינו אינה אי ולא ואין שלא",
    "hi": "नहीं नही न ना मत बिना",
    "hr": "ne nije nisu nisam nema nikad nikada bez ni neće",
    "hu": "nem ne nincs nincsenek sem soha nélkül",
    "hy": "ոչ չի չէ չեմ չեն չկա առանց երբեք",
    "id": "tidak tak bukan belum tanpa jangan nggak gak ga tdk",
    "it": "non no mai senza né nessun nessuno nessuna niente nulla impossibile",
    "ja": "ない なかった なく ません ず 不 無 未 非",
    "ko": "안 못 안됨 안돼요 안됩니다 않다 않는 않아요 않습니다 않음 없다 없는 없이 없어요 "
    "없습니다 없음 아니다 아닌 불가",
    "ku": "نە نا نییە بێ بەبێ",
    "la": "non nec neque ne numquam sine nihil",
    "lt": "ne nėra negaliu niekada be nei",
    "lv": "ne nav nē nevar nevaru nekad bez",
    "mr": "नाही नाहीत नको न नये शिवाय",
    "ms": "tidak tak bukan belum tanpa jangan tiada",
    "nl": "niet geen nooit zonder niets niks noch",
    "no": "ikke ikkje aldri ingen intet uten",
    "pl": "nie nigdy bez ani brak żaden żadna żadne nic",
    "pt": "não nao nunca jamais sem nem nenhum nenhuma nada impossível",
    "ro": "nu n- niciodată fără fara nici niciun nicio nimic",
    "ru": "не нет ни никогда без нельзя невозможно ничего никак",
    "sk": "nie nedá nejde nemôžem nikdy bez ani žiadny žiadna nič",
    "sl": "ne ni niso nisem nikoli brez nič",
    "so": "ma aan maaha maya la'aan",
    "st": "ha se ntle",
    "sv": "inte ej aldrig ingen inget inga utan",
    "sw": "si sio siyo hapana hakuna bila kamwe",
    "ta": "இல்லை அல்ல இல்லாமல் முடியவில்லை முடியாது",
    "te": "కాదు లేదు లేకుండా వద్దు",
    "th": "ไม่ ไม่ได้ ไม่มี ไม่ใช่ ไม่เคย มิ ไร้",
    "tl": "hindi di wala walang huwag",
    "tr": "değil yok hiç asla hayır olmadan",
    "uk": "не ні немає нема ніколи без неможливо нічого",
    "ur": "نہیں نہ مت بغیر",
    "vi": "không chưa chẳng chả đừng ko",
    "yo": "kò ko kì má láì",
    "zh": "不 没 沒 没有 沒有 无 無 无法 無法 未 别 別 非",
    "zu": "cha hhayi akukho ngaphandle",
}


def negations(language: str) -> tuple[str, ...]:
    """A language's words of negation in lower case, as people write them.

    Examples
    --------
    >>> {"not", "can't", "cant", "cannot"} <= set(negations("en"))
    True
    """
    return tuple(_NEGATIONS.get(language, "").split())
