import pytest

from moluch_crawler.extraction.names import split_byline

# Each line is a byline, then "=", then the names in it with "|" between them.
BYLINES = """
Quill, Ada; Marsh, Bo = Quill, Ada | Marsh, Bo
Quill, Ada and Marsh, Bo = Quill, Ada | Marsh, Bo
Quill, Ada M., Marsh, Bo, Lee, C. = Quill, Ada M. | Marsh, Bo | Lee, C.
Quill, A., Marsh, B. C., & Lee, C. = Quill, A. | Marsh, B. C. | Lee, C.
Quill, A. & Marsh, B. = Quill, A. | Marsh, B.
Quill, A., Marsh, B., et al. = Quill, A. | Marsh, B.
Ruiz Peña, Ana María; de la Cruz, Juan Pablo = Ruiz Peña, Ana María | de la Cruz, Juan Pablo
Ruiz Peña, A. M., de la Cruz, J. P. = Ruiz Peña, A. M. | de la Cruz, J. P.
Quill, A., Marsh, B., Jr., Lee, C. = Quill, A. | Marsh, B., Jr. | Lee, C.
Иванов, И. И., Докторов, П. П. = Иванов, И. И. | Докторов, П. П.
Quill, Ada = Quill, Ada
Quill, Ada M. = Quill, Ada M.
Ada Quill, Bo Marsh; Cy Lee = Ada Quill | Bo Marsh | Cy Lee
Ada Quill, Bo Marsh; Tea University = Ada Quill | Bo Marsh
Ada Quill, Sukarno, Bo Marsh = Ada Quill | Sukarno | Bo Marsh
Ada Quill, Bo Marsh, Sukarno, Cy Lee = Ada Quill | Bo Marsh | Sukarno | Cy Lee
Ada Quill, Bo Marsh and Sukarno = Ada Quill | Bo Marsh | Sukarno
Ivanov I.I., Petrov P.P. = Ivanov I.I. | Petrov P.P.
Ivanov I.I.,Petrov P.P.,Sidorov Yu.A. = Ivanov I.I. | Petrov P.P. | Sidorov Yu.A.
Ivanov II, Petrov PP = Ivanov II | Petrov PP
Иванов И.И. Петров П. П. Ким В.Г. = Иванов И.И. | Петров П. П. | Ким В.Г.
И.И. Иванов П.П. Петров = И.И. Иванов | П.П. Петров
Иванов И.И., Петров П.П. и др. = Иванов И.И. | Петров П.П.
О.Л. Иванов, Л.С.Петров = О.Л. Иванов | Л.С.Петров
О.Л.Иванов,Л.С.Петров. = О.Л.Иванов | Л.С.Петров
ИвановО.Л., ПетровЛ.С. = Иванов О.Л. | Петров Л.С.
Ә.Қ.Нұрланова, Ж.Б.Ким = Ә.Қ.Нұрланова | Ж.Б.Ким
A.B.Smith, C.Lee and D.O'Neil = A.B.Smith | C.Lee | D.O'Neil
A. B. Smith (Univ X), C. Lee (Univ Y)* = A. B. Smith | C. Lee
Ada Quill (Tea University)*, Bo Marsh (Cups, Inc. (CI)), Cy Lee (Kettle; Oslo). = Ada Quill | Bo Marsh | Cy Lee
Ada Quill (Tea University) Bo Marsh (Cup Institute) = Ada Quill | Bo Marsh
Ada Quill (Tea University) & Bo Marsh (Kettle)1 = Ada Quill | Bo Marsh
Ada Quill (Tea University), Bo Marsh (Cup Institute (Oslo) = Ada Quill | Bo Marsh
Иванова (Петрова) Анна Ивановна, Ким В. Г. (Омск) = Иванова (Петрова) Анна Ивановна | Ким В. Г.
Xin (Eric) Wang, Bo Marsh = Xin (Eric) Wang | Bo Marsh
Ada Quill, Tea University, Bo Marsh, Cup Institute, Oslo = Ada Quill | Bo Marsh
Ada Quill, Tea University, New York = Ada Quill
Ada Quill, Institute of Tea and Warm Milk, Washington D.C. = Ada Quill
Иванов И. И., МГУ, Москва, Петров П. П., Институт чая, Нижний Новгород = Иванов И. И. | Петров П. П.
Ada Quill and Bo Marsh, Tea University = Ada Quill | Bo Marsh
Ada Quill - Tea University; Bo Marsh – Cup Institute = Ada Quill | Bo Marsh
Ada Quill, Bo Marsh and the Tea Study Group = Ada Quill | Bo Marsh | the Tea Study Group
by Ada Quill and Bo Marsh = Ada Quill | Bo Marsh
Author(s): Ada Quill, Bo Marsh, and Cy Lee. = Ada Quill | Bo Marsh | Cy Lee
Авторы: Иванов И. И., Петров П. П. = Иванов И. И. | Петров П. П.
Ada Quill · Bo Marsh • Cy Lee = Ada Quill | Bo Marsh | Cy Lee
Ada Quill / Bo Marsh = Ada Quill | Bo Marsh
Ada Quill&Bo Marsh = Ada Quill | Bo Marsh
Ada Quill1,2, Bo Marsh2*, Cy Lee³ = Ada Quill | Bo Marsh | Cy Lee
Ada Quill 1, 2 , Bo Marsh 3 and Cy Lee 1,* = Ada Quill | Bo Marsh | Cy Lee
1Ada Quill, 2*Bo Marsh = Ada Quill | Bo Marsh
Ada Quill¹ Bo Marsh² = Ada Quill | Bo Marsh
Ada Quill a,b, Bo Marsh c,* = Ada Quill | Bo Marsh
Ada Quillᵃ, Bo Marsh1a = Ada Quill | Bo Marsh
Иванов И.И.1, Петров П.П.1,2 = Иванов И.И. | Петров П.П.
Dr. Ada Quill, Prof. Dr. Bo Marsh, Assoc. Prof. C. Lee = Ada Quill | Bo Marsh | C. Lee
Dr.A.Quill, Professor Bo Marsh, Mrs. Cy Lee = A.Quill | Bo Marsh | Cy Lee
Ada Quill, Ph.D., Bo Marsh, Ed.D., RN, Cy Lee, MAEd, LPT = Ada Quill | Bo Marsh | Cy Lee
Ada Quill PhD, Bo Marsh, MD and Cy Lee, M.Sc. = Ada Quill | Bo Marsh | Cy Lee
Quill MD, Marsh MA = Quill MD | Marsh MA
Quill, M.D., Marsh, M.A. = Quill, M.D. | Marsh, M.A.
Md. Ada Quill, Ma. Bo Marsh = Md. Ada Quill | Ma. Bo Marsh
Ada Quill, Associate Professor, Bo Marsh, PhD student = Ada Quill | Bo Marsh
Ada Quill, Jr., Bo Marsh III = Ada Quill, Jr. | Bo Marsh III
Иванов И. И., д. т. н., профессор, Петров П. П., аспирант = Иванов И. И. | Петров П. П.
д.т.н., проф. Иванов И.И., канд. техн. наук П.П. Петров = Иванов И.И. | П.П. Петров
Докторов И. И., Учитель А. Е. = Докторов И. И. | Учитель А. Е.
ADA QUILL, BO MARSH AND CY LEE = ADA QUILL | BO MARSH | CY LEE
BY DR. ADA QUILL & BO MARSH, PHD = ADA QUILL | BO MARSH
QUILL, ADA; LI, WEI = QUILL, ADA | LI, WEI
ИВАНОВ И.И., ПЕТРОВ П.П. = ИВАНОВ И.И. | ПЕТРОВ П.П.
О.Л.ИВАНОВ И Л.С.ПЕТРОВ = О.Л.ИВАНОВ | Л.С.ПЕТРОВ
Ada Quill, Texas A & M University, USA = Ada Quill
Ada Quill, Animal Health and Welfare Center = Ada Quill
A. B. Quill & Co. = A. B. Quill & Co.
Food and Drink Organization = Food and Drink Organization
Institute of Tea, Oslo = Institute of Tea, Oslo
"""


@pytest.mark.parametrize("line", BYLINES.strip().splitlines())
def test_byline_is_split_into_names(line):
    byline, names = line.split(" = ")
    assert split_byline(byline) == names.split(" | ")
