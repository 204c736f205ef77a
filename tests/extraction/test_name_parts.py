import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.extraction.name_parts import Name, split_names


def cases(text):
    """Each line is «as printed = family | given | suffix»."""
    pairs = (line.strip().split(" = ") for line in text.strip().splitlines())
    return [(printed, Name(*map(str.strip, parts.split("|")))) for printed, parts in pairs]


ANYWHERE = cases("""
    Ёлкина Анна Петровна = Ёлкина | Анна Петровна
    Анна Петровна Ёлкина = Ёлкина | Анна Петровна
    Ёлкина А. П. = Ёлкина | А. П.
    Ёлкина А.П. = Ёлкина | А. П.
    Ёлкина А.П = Ёлкина | А. П.
    Ёлкина А П = Ёлкина | А. П.
    А.П.Ёлкина = Ёлкина | А. П.
    Ёлкина, А. П. = Ёлкина | А. П.
    Ёлкина Марина = Ёлкина | Марина
    ЁЛКИНА АННА ПЕТРОВНА = ЁЛКИНА | АННА ПЕТРОВНА
    Ли Ян Ильич = Ли | Ян Ильич
    Гуревич Лев Маркович = Гуревич | Лев Маркович
    Лев Маркович Гуревич = Гуревич | Лев Маркович
    Ёлкина-Сосновская Анна Петровна = Ёлкина-Сосновская | Анна Петровна
    Ёлкина - Сосновская А. П. = Ёлкина-Сосновская | А. П.
    Ёлкина Сосновская Анна Петровна = Ёлкина Сосновская | Анна Петровна
    Гарсия Лопес Мария Ивановна = Гарсия Лопес | Мария Ивановна
    Ёлкина Анна Мария Петровна = Ёлкина | Анна Мария Петровна
    Ёлкина (Дубова) Анна Петровна = Ёлкина (Дубова) | Анна Петровна
    Ёлкина(Дубова) А. П. = Ёлкина (Дубова) | А. П.
    Ёлкина Анна Петровна (Дубова) = Ёлкина (Дубова) | Анна Петровна
    Мамедов Али Гусейн оглы = Мамедов | Али Гусейн оглы
    Мамедов Али Рза Гусейн Оглы = Мамедов | Али Рза Гусейн Оглы
    Мамедова Лейла Гусейн-кызы = Мамедова | Лейла Гусейн-кызы
    Мамедов А. Г. оглы = Мамедов | А. Г. оглы
    Юсупова Нигора Анвар қизи = Юсупова | Нигора Анвар қизи
    Сапар Ерлан Болатұлы = Сапар | Ерлан Болатұлы
    Yusupov Aziz Anvar o'g'li = Yusupov | Aziz Anvar o'g'li
    Elkina Anna Petrovna = Elkina | Anna Petrovna
    Elkin Yu. A. = Elkin | Yu. A.
    J.-P. Martin = Martin | J.-P.
    Mary K. Stone = Stone | Mary K.
    Okoro AB = Okoro | A. B.
    van der Berg JH = van der Berg | J. H.
    J. van der Berg = van der Berg | J.
    Stone, Mary, Jr. = Stone | Mary | Jr.
    Stone, Jr., Mary = Stone | Mary | Jr.
    Шмидт Ольга = Шмидт | Ольга
    Ольга Шмидт = Шмидт | Ольга
    ШМИДТ ОЛЬГА = ШМИДТ | ОЛЬГА
    Шмидт Ольга П. = Шмидт | Ольга П.
    Ольга П. Шмидт = Шмидт | Ольга П.
    Ким Роман = Ким | Роман
    Лев Толстой = Толстой | Лев
    Толстой Лев = Толстой | Лев
    Мороз Любовь = Мороз | Любовь
    Эльвина Гуревич = Гуревич | Эльвина
    Мартин Петрович Бондарь = Бондарь | Мартин Петрович
    Ильина Алина = Ильина | Алина
    Шмидт-Коваль Анна-Мария = Шмидт-Коваль | Анна-Мария
    Коваль Світлана = Коваль | Світлана
    Нгуен Тхи Ха = Нгуен | Тхи Ха
    Асан уулу Нурлан = Асан уулу | Нурлан
    Нурлан Асан уулу = Асан уулу | Нурлан
    Бакыт кызы Айгуль = Бакыт кызы | Айгуль
    Айгуль Бакыт кызы = Бакыт кызы | Айгуль
    Болатұлы Ерлан = Болатұлы | Ерлан
    Али Гусейн оглы Мамедов = Мамедов | Али Гусейн оглы
    Shmidt Olga = Shmidt | Olga
    Olga Schmidt = Schmidt | Olga
    Schmidt Ol'ga = Schmidt | Ol'ga
    Koval Dmitry = Koval | Dmitry
    Koval Dmitrii = Koval | Dmitrii
    Tsoi Yuliya = Tsoi | Yuliya
    Nikitina Kira = Nikitina | Kira
    Tolstoy Lev = Tolstoy | Lev
    Abdullaev Sherzod = Abdullaev | Sherzod
    Gurevich Ivan Markovich = Gurevich | Ivan Markovich
    Sergey Ivanov = Ivanov | Sergey
    Сухарто = Сухарто
    Институт леса и почв = Институт леса и почв
    The Birch Consortium = The Birch Consortium
""")
ON_MOLUCH = cases("""
    Ким Олег = Ким | Олег
    Нгуен Тхи Тху Ха = Нгуен | Тхи Тху Ха
    Ван Юй = Ван | Юй
    Ле Ван Тхань = Ле | Ван Тхань
    Аль Хасан Омар Али = Аль Хасан | Омар Али
    Ван дер Берг Анна = Ван дер Берг | Анна
    Гарсия Лопес Хуан Карлос = Гарсия Лопес | Хуан Карлос
    Ёлкина Сосновская Анна = Ёлкина Сосновская | Анна
    Ёлкин Иван П. = Ёлкин | Иван П.
    Асан уулу Нурлан = Асан уулу | Нурлан
    Бакыт кызы А. = Бакыт кызы | А.
    Stone Mary = Stone | Mary
""")
ON_THE_WEB = cases("""
    Mary Stone = Stone | Mary
    Mary K Stone = Stone | Mary K
    M Stone = Stone | M
    J. Robert Stone = Stone | J. Robert
    Parker Joseph = Joseph | Parker
    Yaakov Stern = Stern | Yaakov
    Wei Zhang = Zhang | Wei
    Роман Ким = Ким | Роман
    Rajeev Rao = Rao | Rajeev
    Марина Цой = Цой | Марина
    Anna Maria Gurevich = Gurevich | Anna Maria
    Jan van der Berg = van der Berg | Jan
    Maria De La Cruz = De La Cruz | Maria
    Paulo Souza Filho = Souza Filho | Paulo
    Paulo Lima Souza Neto = Souza Neto | Paulo Lima
    Paulo Neto = Neto | Paulo
    Robert (Bob) Stone = Stone | Robert (Bob)
    John Stone Jr. = Stone | John | Jr.
    John Stone, III = Stone | John | III
    Stone JR = Stone | J. R.
    Garcia Lopez M = Garcia Lopez | M.
    WEI LI = LI | WEI
    Souza Lima, Paulo de = Souza Lima | Paulo de
""")


@pytest.mark.parametrize(
    ("surname_first", "names"), [(True, ANYWHERE + ON_MOLUCH), (False, ANYWHERE + ON_THE_WEB)]
)
def test_family_and_given_names(surname_first, names):
    alone = [(printed, *split_names([printed], surname_first=surname_first)) for printed, _ in names]
    assert alone == names


@pytest.mark.parametrize(
    ("printed", "page", "surnames"),
    [
        (["Жумабек Нигора"], {}, ["Нигора"]),
        (["Жумабек Нигора", "Шмидт Ольга"], {}, ["Жумабек", "Шмидт"]),
        (["Жумабек Нигора", "Ёлкин А. П."], {}, ["Жумабек", "Ёлкин"]),
        (["Жумабек Нигора"], {"others": ["Ёлкина Анна Петровна"]}, ["Жумабек"]),
        (["Жумабек Нигора"], {"citation": "Жумабек, Н. Рощи / Н. Жумабек // Вестник."}, ["Жумабек"]),
        (["Богдан Роман"], {"citation": "Богдан Р. Рощи // Вестник."}, ["Богдан"]),
        (["Богдан Роман"], {"citation": "Роман Б. Рощи // Вестник."}, ["Роман"]),
        (["Нигора Али", "Ольга Шмидт"], {}, ["Али", "Шмидт"]),
        (["Kim Roman", "Ivanova Anna"], {}, ["Kim", "Ivanova"]),
        (["Ivanova Anna", "Olga Schmidt", "Wei Zhang"], {}, ["Ivanova", "Schmidt", "Zhang"]),
        (["Ivanova Anna", *["Wei Zhang"] * 4], {}, ["Ivanova", *["Zhang"] * 4]),
    ],
)
def test_the_page_decides_a_doubtful_name(printed, page, surnames):
    assert [name.family for name in split_names(printed, surname_first=False, **page)] == surnames


@pytest.mark.parametrize(
    ("given_names", "initials"),
    [
        ("Анна Петровна", "А. П."),
        ("Али Гусейн оглы", "А. Г. оглы"),
        ("Лейла Гусейн-кызы", "Л. Г.-кызы"),
        ("Бахром Анвар угли", "Б. А. угли"),
        ("Ерлан Серик Улы", "Е. С. Улы"),
        ("Ерлан Серикұлы", "Е. С."),
        ("Э. Р. о.", "Э. Р. о."),
        ("Dilnoza Olim qizi", "D. O. qizi"),
        ("Jin-woo", "J.-W."),
        ("анна петровна", "А. П."),
        ("Жан-Поль", "Ж.-П."),
        ("Дж. Р.", "Дж. Р."),
        ("Paulo (Paul) de", "P. de"),
    ],
)
def test_initials(given_names, initials):
    assert Name("Фамилия", given_names).initials == initials


@pytest.mark.parametrize(
    ("printed", "initials"),
    [("Zhukin, Yuriy Yaroslavovich", "Yu. Ya."), ("Petrova, Zhanna", "Zh."), ("Tanaka, Yuki", "Y.")],
)
def test_a_transliterated_initial_keeps_both_its_letters(printed, initials):
    assert split_names([printed], surname_first=False)[0].initials == initials


@pytest.mark.parametrize(
    ("printed", "name"),
    cases("""
    Министерство природных ресурсов Российской Федерации = Министерство природных ресурсов Российской Федерации
    National Bureau of Peat = National Bureau of Peat
    МГУ имени М. В. Ломоносова = МГУ имени М. В. Ломоносова
    U.S. Geological Survey = U.S. Geological Survey
    Mary Board = Board | Mary
    Service, Robert W. = Service | Robert W.
    Schooler, Jon = Schooler | Jon
    Jon Schooler = Schooler | Jon
    ., Budiman = Budiman
    Wardoyo, - = Wardoyo
    Wardoyo . = Wardoyo
    """),
)
def test_organisations_and_people_with_one_name_stay_whole(printed, name):
    assert split_names([printed], surname_first=False) == [name]


PIECES = ["Ёлкин", "Ильич", "А.", "AB", "оглы", "van", "Jr.", "Li", " ", " ", " ", ",", "(", ")", "-", "."]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_no_letter_is_lost_or_added(printed, surname_first):
    [name] = split_names([printed], surname_first=surname_first)
    assert sorted(filter(str.isalpha, "".join(name))) == sorted(filter(str.isalpha, printed))
    assert all(each.endswith(".") or each in printed for each in re.findall(r"[^\s-]+", name.initials))
