# The words from which `fallrisk suggest` guesses a code's concept. They are model-written, and
# decide nothing: a person accepts or rejects each suggestion. Drugs are in drugs.csv.
#
# Phrases are parted by `;`. A phrase's words may come in any order, with two others among them.
# `confus*` and `*ectomy` stand for any ending or beginning. A Korean word matches inside a longer
# one, so give its stem.

fillers: the; a; an; of; is; was; has; patient; pt; ii; scale; model
# Words that deny what follows them, and what comes before them.
deny_before: no; not; denies; denied; deny; without; never; nor; nil; neither; negative; absence; free; unable; cannot
deny_after: not present; not noted; not reported; not observed; not done; not used; not in use; not applied; absent; denied; denies; none; negative; resolved; free; off; removed; discontinued; refused; declined; 없; 않; 안함; 안 함; 아님; 아니; 부인; 제거; 해제; 거부; 미적용; 미사용
# How an answer to a label such as "Dizziness" begins.
denials: no; n; not; none; 0; false; absent; negative; denies; denied; off; never; refused; removed; discontinued; 없; 아니; 안함
agreements: yes; y; 1; true; present; positive; on; done; up; applied; activated; in place; in use; initiated; continued; maintained; mild; none to mild; very; moderate; severe; worst; slight; occasional; frequent; constant; intermittent; left; right; bilateral; x; 있; 예; 시행; 적용
non_answers: unable assess; unable score; uta; not assessed; not applicable; unknown; deferred; other; 모름; 확인 불가
# A finding or a drug beside these is only planned, feared, compared, or someone else's.
not_findings: no change; no improvement; no relief; goal; unable assess; expected outcome; ncp; care plan; will; risk for; at risk; assess for; monitor for; watch for; rule out; r/o; prophylaxis; prophy; prevent*; precaution; protocol; allerg*; family history; education; teach*; consult; 가족력; 예방; 교육; 위험성
# A drug beside these is not given, does not reach the whole body, or is being measured.
not_doses: no; not given; held; withheld; refused; eye; ophth*; opht; oph; opth*; otic; topical; cream; mouthwash; level; trough; serum; screen; antagonist; overdose; withdrawal; toxicity; poisoning; abuse; due to; 점안; 농도

# For each concept, or tool's item:
#   says     by state: phrases that mean it on their own
#   names    what a flowsheet calls the item. With a number, or one of the `answers`, it has a state
#   answers  by state: phrases that mean it beside one of the names
#   scores   by the name of a score, and then by state: its range of numbers
#   implies  labels that mean `yes` whatever their value
#   unless   phrases that rule the concept out
#   denied   the state that a denial gives, where the map's own rule gives none
concepts:
  sex:
    names: sex; gender; 성별
    answers: {female: female; f; woman; 여, male: male; m; man; 남}
  emergency_admission:
    says:
      yes: emergency admission; urgent admission; unplanned admission; emergent admission; 응급 입원
      no: elective admission; planned admission; 예약 입원
    names: admission type; admission method; admission class; admission priority; admission source; admit source; admit type; admission route; admitted from; 입원 경로
    answers: {yes: emer*; urgent; ed; er; 응급, no: elective; planned; scheduled; outpatient; 외래; 예약}
  recent_surgery:
    says:
      yes: postop*; post op; post operative; post surgery; after surgery; recent surgery; s/p surgery; surgery performed; operation performed; cabg; *ectomy; *otomy; *plasty; s/p amputation; s/p bypass; s/p repair; s/p resection; valve replacement; hip replacement; knee replacement; 수술 후; 수술 시행
    names: surgery; operation; 수술
    answers: {yes: yes; done; s/p; post, no: "no"}
    implies: post op ncp; post op care plan
    unless: remote; years; planned; phlebotomy; location; site; history
  cancer:
    says:
      yes: cancer; malignancy; malignant neoplasm; malignant tumor; malignant tumour; *carcinoma; *sarcoma; *blastoma; lymphoma; leukemia; leukaemia; myeloma; melanoma; mesothelioma; glioma; hodgkin*; metasta*; oncology tumor; chemotherapy; 악성 종양; 암종; 위암; 폐암; 간암; 대장암; 유방암; 췌장암; 백혈병; 림프종; 항암
    unless: benign
  neurological:
    says:
      yes: stroke; cva; tia; transient ischemic; transient ischaemic; cerebrovascular; cerebral infarct*; cerebral aneurysm; parkinson*; epilep*; seizure; subarachnoid; intracerebral; intracranial hemorrhage; intracranial haemorrhage; cerebral hemorrhage; subdural; intracranial thrombosis; carotid stenosis; 뇌졸중; 뇌경색; 뇌출혈; 파킨슨; 뇌전증; 경련
    unless: stroke volume; heat stroke; trauma*; injury; safety; pads; 항경련
  circulatory:
    says:
      yes: hypertensi*; htn; heart failure; chf; heart disease; coronary; cad; angina; myocardial; mi; stemi; nstemi; cardiomyopathy; arrhythmia; dysrhythmia; fibrillation; afib; flutter; svt; ventricular tachycardia; supraventricular tachycardia; heart block; av block; sick sinus; cardiac arrest; cardiogenic; valve disease; valvular; aortic; mitral; tricuspid; endocarditis; pericarditis; myocarditis; pericardial effusion; tamponade; cor pulmonale; peripheral vascular disease; atherosclero*; dvt; venous thrombosis; vein thrombosis; pulmonary embolism; aneurysm; 고혈압; 심부전; 협심증; 심근경색; 부정맥; 심방세동
    unless: cerebral; intracranial; ocular; portal; balloon; 항고혈압
  dementia:
    says: {yes: dementia; alzheimer*; cognitive impairment; cognitive decline; lewy; 치매; 인지 저하; 인지 장애}
  depression:
    says: {yes: depression; depressed; depressive; low mood; 우울}
    unless: respiratory; st; fracture; marrow; consciousness; 항우울
  acuity:
    names: acuity; kpcs; patient classification; nursing workload; 중증도; 환자 분류
    answers: {group_1: group 1; 1 군, group_2: group 2; 2 군, group_3: group 3; 3 군, group_4: group 4; 4 군}
    unless: visual; hearing; question
  hendrich: {names: hendrich}
  hendrich.confusion: {names: hendrich confus*, answers: {"0": "no", "4": "yes"}}
  hendrich.depression: {names: hendrich depression, answers: {"0": "no", "2": "yes"}}
  hendrich.elimination: {names: hendrich elimination, answers: {"0": "no", "1": "yes"}}
  hendrich.dizziness: {names: hendrich dizz*; hendrich vertigo, answers: {"0": "no", "1": "yes"}}
  hendrich.male: {names: hendrich male; hendrich gender; hendrich sex, answers: {"0": no; female, "1": yes; male}}
  hendrich.antiepileptic: {names: hendrich antiepileptic, answers: {"0": "no", "2": "yes"}}
  hendrich.benzodiazepine: {names: hendrich benzodiazepine, answers: {"0": "no", "1": "yes"}}
  hendrich.rising:
    names: hendrich rising; hendrich get up; get up go; rising from chair
    answers: {"0": single movement, "1": pushes up; one attempt, "3": multiple attempts, "4": unable rise}
  stratify: {names: stratify}
  stratify.history: {names: stratify history; stratify fallen, answers: {"0": "no", "1": "yes"}}
  stratify.agitation: {names: stratify agitat*, answers: {"0": "no", "1": "yes"}}
  stratify.vision: {names: stratify vision; stratify visual*, answers: {"0": "no", "1": "yes"}}
  stratify.toileting: {names: stratify toilet*, answers: {"0": "no", "1": "yes"}}
  stratify.mobility: {names: stratify mobility; stratify transfer, answers: {"0": "no", "1": "yes"}}
  morse: {names: morse; mfs; 낙상 점수}
  morse.history:
    names: morse history; mfs history; history falling; 낙상 경험
    answers: {"0": no; none; 없, "25": yes; 있}
  morse.secondary_diagnosis:
    names: secondary diagnosis; 이차 진단; 부진단
    answers: {"0": no; none; 없, "15": yes; 있}
  morse.aid:
    names: ambulatory aid; morse aid; mfs aid; 보행 보조
    answers: {"0": none; bedrest; bed rest; nurse; wheelchair; wheel chair; 없; 침상, "15": cane; crutch; walker; 지팡이; 목발; 보행기, "30": furniture; 가구}
  morse.iv:
    names: morse iv; mfs iv; iv lock; heparin lock; iv therapy; intravenous therapy; 정맥 요법
    answers: {"0": no; none; 없, "20": yes; 있}
    unless: flush
  morse.gait:
    names: morse gait; mfs gait; gait transferring; 걸음걸이
    answers: {"0": normal; bedrest; bed rest; immobile; wheelchair; 정상, "10": weak; 허약, "20": impaired; 장애}
  morse.mental_status:
    says: {"0": own ability oriented; knows own limits, "15": forgets limitation; overestimates}
    names: morse mental; mfs mental
  fall_history:
    says:
      yes: history fall; history falling; hx fall; previous fall; prior fall; recent fall; past fall; recurrent fall; repeated fall; frequent fall; fallen; fell; 낙상력; 낙상 경험; 낙상 과거력; 낙상 병력
  gait:
    says:
      normal: steady gait; walks steadily; 안정 보행
      impaired: unsteady; unsteadiness; ataxi*; shuffling; staggering; limping; gait disturbance; difficulty walking; loss balance; 비틀; 휘청
    names: gait; balance; 보행; 걸음걸이; 균형
    answers:
      normal: normal; steady; stable; good; intact; wnl; bedrest; bed rest; immobile; 정상; 안정
      weak: weak; slow; fair; 허약
      impaired: impaired; unstable; abnormal; poor; 불안정; 장애
    unless: fluid; acid; electrolyte; nitrogen; belt
    denied: normal
  mobility:
    says:
      independent: ambulates independently; walks independently; transfers independently; up ad lib; 독립 보행; 스스로 보행
      needs_help: person assist; needs help walk*; needs assistance; assistance transfer*; assistance ambulat*; limited mobility; reduced mobility; chairfast; chairbound; 부축 필요; 거동 불편
      immobile: bedbound; bed bound; bedridden; bedfast; bedrest; bed rest; immobility; non ambulatory; mechanical lift; total lift; hoyer; hoist; 와상; 침상 안정; 거동 불가
    names: mobility; activity; transfer; ambulation; assistance; sit stand; supine sit; rolling; locomotion; 거동; 기동; 이동; 활동
    answers:
      independent: independent*; no limitation; unassisted; walk; ambulate; ambulatory; ad lib; 독립; 스스로
      needs_help: assist*; help; supervis*; min; mod; minimal; moderate; contact guard; cg; standby; limited; slight*; chair; turn self; edge bed; dangle; walks occasionally; 도움; 부축
      immobile: immobile; completely; dependent; total; max; maximal; unable; only lying; 불가
    unless: seizure; tolerance; intolerance; discharge; aides; sat; hr; rr
  walking_aid:
    says:
      aid: cane; walker; crutch; rollator; zimmer; walking stick; walking frame; wheelchair; wheel chair; walking aid; assistive device; 지팡이; 목발; 보행기; 워커; 휠체어
      furniture: furniture; 가구 잡
    names: ambulatory aid; walking aid; mobility aid; assistive device; 보행 보조
    answers: {no: none; no; bedrest; bed rest; nurse; 없}
  weakness:
    says:
      yes: weakness; *paresis; *plegia; paralysis; asthenia; decondition*; debility; feels weak; 허약; 위약; 쇠약; 마비; 기운 없; 힘 없
    names: strength; muscle power; motor power; grip; grasp; 근력
    answers:
      no: normal; full; strong; equal; intact; 5 5; 정상
      yes: weak; decreased; reduced; impaired; none; absent; no movement; gravity; no gravity; not against gravity; flicker; some resistance; resists; falls back; lifts holds; moves on bed; 저하; 감소
    unless: gastroparesis; cough; pulse; vocal; facial; feeding
  dizziness:
    says:
      yes: dizz*; vertigo; lighthead*; light headed*; giddy; giddiness; syncop*; presyncop*; fainting; fainted; feels faint; orthostatic hypotension; postural hypotension; orthostasis; 어지러; 어지럼; 현기증; 현훈; 실신; 기립성 저혈압
  confusion:
    says:
      no: oriented; orientated; 지남력 있; 지남력 정상
      yes: confus*; disorient*; deliri*; muddled; altered mental; change mental status; encephalopathy; disorganized thinking; disorganised thinking; inattention; inappropriate words; 혼돈; 혼동; 섬망; 착란; 횡설수설; 지남력 저하; 지남력 장애; 지남력 없; 지남력 상실
    names: orientation; cam; cognition; cognitive status; mental status; 지남력
    answers: {no: negative; intact; normal; x 3; x 4; person place time, yes: positive; impaired; none; x 1; x 2; x 0}
    unless: own ability; oriented by; oriented room; oriented unit
  agitation:
    says:
      no: calm; 차분
      yes: agitat*; restless*; combative; aggressive; thrashing; 초조; 안절부절; 흥분; 공격적
    scores: {rass: {yes: ">0", no: "<=0"}, richmond: {yes: ">0", no: "<=0"}, riker: {yes: ">4", no: "<=4"}}
    unless: restless leg; space; environment
  drowsiness:
    says:
      no: alert; fully awake; 의식 명료
      yes: drows*; letharg*; somnolen*; sleepy; stupor*; obtund*; coma; comatose; sedated; unresponsive; unarousable; unconscious; 기면; 졸림; 졸려; 혼미; 혼수; 의식 저하
    names: consciousness; loc; eye opening; gcs eyes; avpu; arousal; 의식
    answers:
      no: awake; spontaneous*; normal
      yes: arous*; voice; speech; pain; stimul*; none; not responding; decreased; altered; depressed; sleeping
    scores: {rass: {yes: "<0", no: ">=0"}, richmond: {yes: "<0", no: ">=0"}, riker: {yes: "<4", no: ">=4"}, gcs total: {yes: "3..14", no: "15"}}
    unless: band; bracelet
  forgets_limits:
    says:
      no: own ability oriented; knows own limits; aware limitation
      yes: forgets limitation; forgets limits; overestimat*; impulsiv*; gets up alone; 과대 평가
    names: judgement; judgment; safety awareness; insight; 판단력
    answers: {no: intact; good; normal, yes: impaired; poor; decreased; lacks; 저하}
  poor_vision:
    says: {yes: blind; blindness; low vision; glaucoma; cataract; macular degeneration; diplopia; hemianop*; visual deficit; 실명}
    names: vision; visual*; sight; eyesight; 시력; 시각; 시야
    answers:
      no: normal; intact; adequate; good; 정상
      yes: impair*; poor; blurr*; loss; decreased; reduced; double; 저하; 장애; 흐림
  elimination:
    says:
      no: continent
      yes: incontinen*; urinary urgency; urinary frequency; frequent urination; nocturia; diarrhea; diarrhoea; altered elimination; 실금; 빈뇨; 절박뇨; 야간뇨; 설사
    names: stool; urination; voiding; urinary; bowel movement; 대변; 배뇨
    answers: {yes: loose; liquid; watery; urgency; urgent; 묽은}
  toilet_visits:
    says: {yes: toilet visit; toilet trip; bathroom visit; went toilet; up to bathroom; voided toilet; used commode; 화장실 다녀}
  pain:
    says:
      yes: pain; painful; ache; aching; headache; backache; *algia; 통증; 두통; 복통; 요통; 흉통; 아프; 아파
    names: pain score; pain level; pain intensity; pain rating; nrs; 통증 점수
    unless: method; management; acceptable; medication; service; to pain; localizes; withdraws; stimulus; evaluated; reassess*
    implies: pain location; pain site; pain type; pain quality; pain cause; pain character*; 통증 부위; 통증 양상
  iv_line:
    says:
      yes: iv line; iv access; iv cannula; iv catheter; iv infusion; iv fluid; iv therapy; iv lock; intravenous line; intravenous access; intravenous fluid; intravenous therapy; saline lock; heparin lock; peripheral iv; piv; central line; central venous catheter; cvc; picc; venflon; 정맥 주사; 정맥관; 정맥 요법; 수액
    implies: iv site; gauge; g phlebitis; g infiltration; picc line; midline dressing; midline site; multi lumen; central line site; introducer; portacath
    unless: prior admission; discontinued; cultured; drug use; flush
  fall_risk_diagnosis:
    says:
      yes: fall risk; risk falling; fall prone; 낙상 위험; 낙상 고위험
      no: low fall risk; 낙상 저위험
    names: fall risk; 낙상 위험
    answers: {no: low; 저위험; 낮, yes: high; medium; moderate; 고위험; 높}
    implies: fall ncp; fall care plan
    unless: morse; hendrich; stratify; score; assess; resolved; 점수; 총점
  mobility_diagnosis:
    says: {yes: impaired mobility; impaired walking; impaired transfer; activity intolerance; 기동성 장애; 운동 장애; 활동 지속성 장애}
    implies: mobility ncp; activity ncp; mobility care plan
    unless: resolved
  cognition_diagnosis:
    says: {yes: acute confusion; chronic confusion; impaired memory; memory loss; wandering; disturbed thought; 급성 혼동; 만성 혼동; 기억 장애; 배회}
    implies: mental ncp; confusion ncp; delirium ncp; cognit* ncp; confusion care plan; delirium care plan
    unless: resolved
  toileting_diagnosis:
    says: {yes: impaired elimination; toileting deficit; urge incontinence; functional incontinence; bowel incontinence; 배뇨 장애; 배변 장애}
    implies: elimination ncp; incontinence ncp; continence care plan; elimination care plan
    unless: resolved
  sensory_diagnosis:
    says: {yes: disturbed sensory; altered sensory; sensory deficit; hearing loss; hearing impair*; hearing deficit; hard hearing; deaf; 감각 장애; 청력 저하; 난청}
    implies: sensory ncp; sensory care plan
    unless: resolved
  sleep_diagnosis:
    says: {yes: insomnia; sleep disturb*; sleep depriv*; poor sleep; difficulty sleeping; impaired sleep; 불면; 수면 장애}
    implies: sleep ncp; sleep care plan
    unless: resolved
  nutrition_diagnosis:
    says: {yes: malnutrition; malnourish*; undernutrition; imbalanced nutrition; impaired nutrition; less than body requirements; cachexia; 영양 부족; 영양 불균형; 영양 불량}
    implies: nutrition ncp; nutrition care plan
    unless: resolved; more than
  pain_diagnosis:
    says: {yes: acute pain; chronic pain; 급성 통증; 만성 통증}
    implies: pain ncp; pain care plan
    unless: resolved
  fall_precautions:
    says:
      yes: fall precaution; fall prevent*; fall protocol; fall intervention; fall sign; fall band; fall wristband; fall mat; floor mat; high risk safety; non slip; nonslip; non skid; nonskid; hazard free; clutter; adequate lighting; night light; items within reach; 낙상 예방; 낙상 주의; 낙상 표지; 미끄럼 방지
    names: precaution; safety
    answers: {yes: fall}
  fall_teaching:
    says:
      yes: fall educat*; fall teach*; fall taught; fall instruct*; fall leaflet; safety educat*; safety teach*; safety discuss*; instructed call; reminded call; 낙상 교육; 안전 교육; 낙상 설명
    names: education; teaching
    answers: {yes: fall; safety}
  bed_alarm:
    says: {yes: bed alarm; chair alarm; exit alarm; bed sensor; 침대 알람; 침상 경보; 낙상 감지}
  low_bed:
    says: {yes: low bed; bed lowest; bed lowered; 침대 낮; 침상 낮}
    unless: head; air loss; wound; nail
  side_rails:
    says:
      no: rails down; siderails down; 난간 내
      yes: side rail; siderail; bed rail; bedrail; rails up; cot sides; 난간; 사이드레일
    unless: uses
  call_light:
    says: {yes: call light; call bell; call button; nurse call; buzzer; 호출기; 호출벨; 콜벨}
  restraint:
    says: {yes: restrain*; mitt; mitten; soft limb; lap belt; posey; 억제대; 보호대; 결박}
    implies: restraint type; restraint location; restraint device; restraint site; reason restraint; restraint care
    unless: alternative; will; ncp
  close_watch:
    says:
      yes: sitter; constant observ*; close observ*; close supervision; one to one; 1 1 observation; hourly round*; frequent checks; video monitor*; near nurses station; family at bedside; reorient*; surveillance; 보호자 상주; 집중 관찰; 자주 순회
    unless: culture
  toileting_help:
    says:
      yes: toilet* assist*; toilet* offer*; toilet* help*; toilet* schedule*; toilet* dependent; bathroom assist*; timed voiding; prompted voiding; commode; bedpan offered; urinal offered; 화장실 동행; 배뇨 보조; 배변 보조; 변기 제공
    names: bedpan; urinal; toileting
    answers: {yes: offered; assist*; dependent; min; mod; max}
  mobility_help:
    says:
      yes: assist* ambulat*; assist* walk*; assist* transfer*; assist* chair; helped walk*; person assist; gait training; gait belt; balance training; lift to chair; 부축; 보행 돕; 이동 돕; 이동 보조
