"""The words in and around the names of people and of organisations."""

from crm_desktop.domain.text import fold
from crm_desktop.domain.vocabulary import terms

HONORIFICS = terms("mr mrs ms miss mx dr prof sir dame herr frau mme mlle maître sra srta dra dott")
# Without their full stop, these may be names.
ABBREVIATED_HONORIFICS = terms("""
rev hon capt dipl ing inf kfm mag med rer nat habil lic ssa avv arch drs ir mgr inż hab sr eng
adv
""")

# Spelled without full stops.
CREDENTIALS = terms("""
jr sr ii iii iv phd dphil md dds dmd dvm jd llm llb esq esquire mba emba msc bsc ms bs ma ba
meng beng mphil mph mpa mfa msw edd psyd pharmd rn np cpa cfa cfp cma cia caia frm ea aca acca
fca fcca acma cta pe peng ceng pmp csm cissp cism cisa ccie cipp phr sphr shrm-cp shrm-scp cipd
mcipd mrics frics aia riba leed ap ccim sior clu chfc cpcu lcsw facs obe mbe cbe kc qc
""")

PARTICLES = terms(
    "van von der den de del della di da das do dos du la le ter ten zu af bin al el y"
)

# A sender with one of these in their name is a shared mailbox or a machine.
DESK_WORDS = terms("""
team support info sales hello contact kontakt office admin billing accounts accounting help
helpdesk desk service services customer care noreply reply notifications newsletter news mail
mailer system marketing press careers jobs recruiting hr legal finance orders invoices security
events reception enquiries inquiries partners partnerships deals success bookings webmaster
postmaster staff
""")

_NICKNAMES = """
abigail abby; albert al bert; alexander alex sasha sandy xander; alexandra alex sasha sandra
lexi; aleksandr alex sasha; aleksandra ola sasha; aleksei alex lyosha; alejandro alex; alfred
fred alf; amanda mandy; anastasia nastya; andrew andy drew; andreas andi andy; angela angie; ann
annie; anna ann ania anya annie; anne ann annie; anthony tony; antonio toni tony; arthur art;
barbara barb basia; benjamin ben benny; bernard bernie; bradley brad; catherine cathy kate cat;
charles charlie chuck chas; charlotte charlie lottie; christina chris tina; christine chris
tina; christopher chris kit topher; cynthia cindy; daniel dan danny dani; david dave; deborah
deb debbie; dmitry dima; donald don; dorothy dot; douglas doug; edward ed eddie ted ned;
ekaterina katya kate; eleanor ellie nora; elena lena; elizabeth liz lizzie beth betsy betty
eliza libby; emily em emmy; enrique quique kike; eugene gene; evgeny zhenya eugene; francis
frank; francisco paco pancho fran; frederick fred freddie; friedrich fritz; gabriel gabe;
gabriela gabi gaby; gerald jerry gerry; giovanni gianni; giuseppe beppe peppe; gregory greg;
guillermo memo; harold hal harry; henry hank harry; ignacio nacho; isabella bella izzy; jacob
jake; jacqueline jackie; jakub kuba; james jim jimmy jamie; jeffrey jeff; jennifer jen jenny;
jessica jess; johannes hans jan hannes; john jack johnny jon; jonathan jon jonny; jose pepe;
joseph joe joey; joshua josh; judith judy; katarzyna kasia; katherine kate kathy katie kat;
kathleen kathy kate; kathryn kate kathy katie; kenneth ken kenny; lawrence larry; leonard len
leo; louis lou; madeleine maddie; małgorzata gosia; manuel manolo manu; margaret maggie meg
peggy; maria masha; martin marty; mary molly; matthew matt; melissa mel missy; michael mike mick
mikey; mikhail misha mike; natalia natasha; nathaniel nate nat; nathan nate; nicholas nick;
nicolas nick nico; nikolai kolya nick; olivia liv; oliver ollie; patricia pat patty trish;
patrick pat paddy; pavel pasha; peter pete; philip phil; rebecca becky becca; richard rick dick
rich ricky; robert bob rob bobby robbie bert; ronald ron; samuel sam sammy; sandra sandy; sarah
sara sally; stephen steve; steven steve; susan sue susie; theodore ted theo teddy; thomas tom
tommy; timothy tim; tomasz tomek; victoria vicky tori; vincent vince; virginia ginny; vladimir
volodya vlad; walter walt; william bill will billy liam; zachary zach zack
"""
# Each group holds a given name, first, and what it is shortened to.
NICKNAMES = tuple(tuple(group.split()) for group in fold(_NICKNAMES).split(";"))

GIVEN_NAMES = frozenset(name for group in NICKNAMES for name in group) | terms("""
aaron adam adrian adriana agnieszka ahmed aisha akira alain alan alberto alessandro alice alicia
alison ali amelia amir amit amy ana anders andre andrea andrei andrzej anita anja anjali annika
antoine anton arjun ashley astrid aurélie beatriz bernd bianca birgit björn bram brandon brenda
brian bruce bruno caitlin camila camille carl carla carlos carmen carol carolina caroline cécile
céline chiara chloe christian christoph claire clara claudia colin connor craig cristina dana
daniela danielle darren deepak denise dennis derek diana diane diego dieter dirk dominic donna
dylan eduardo elaine elisa ella ellen emma emilie eric erica erik erin esther ethan eva fabio
fatima federico felipe felix femke fernanda fernando fiona florian francesca francesco françois
fredrik gary george gina giulia gloria graham greta guillaume gustavo hannah hanna hassan
heather heike helen helena henrik hiroshi holger holly hugh hugo ian igor ines ingrid irene
irina isabel isabelle ivan jane janet jason javier jean jens jeremy jeroen jill joan joanna joão
joel johan johanna jonas jorge josé joyce juan julia julian julie julien jürgen justin karen
karin karl katharina katja katrin keith kelly kenji kevin kim kimberly klaus kristin krzysztof
kyle lars laura lauren laurent lea leah leila leslie linda lisa lorenzo lori luca lucas lucia
lucy luis luisa lukas luke maarten magdalena magnus manuela marc marcin marco marcus marek
mariana marie marina mario marion mark markus marta martha martina mateo mathieu matteo matthias
max maya megan mei melanie mette mia michel michelle miguel miriam mohamed mohammed monica
monika muhammad nadia nancy naomi natalie nathalie neha neil nicole niklas nils nina noah olga
olivier omar oscar owen pablo pamela paola paolo paul paula pedro petra philippe pierre pieter
piotr pooja priya rachel rafael rahul raj rajesh ralf ramon raquel ravi raymond renee ricardo
rita roberto robin rodrigo roger rosa ruth ryan sabine sabrina samantha sanjay sanne scott sean
sebastian sergei sergio shannon sharon shelby silvia simon simone sofia sonia sophia sophie
stefan stefano stephanie stuart susanne suzanne sven sylvie takashi tanja tanya tara tatiana
teresa thierry thijs tiago tobias todd tracy tyler ulrich ursula uwe valentina valerie vanessa
veronica victor vikram wei wendy wolfgang xavier yuki yusuf yves zoe
""")
