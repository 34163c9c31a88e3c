# The words by which `fallrisk init` guesses. These lists are assumptions, and are model-labelled.

# In names of tables and columns. A word matches a whole word of a name, or several joined. One of
# five letters or more, or a Korean one, also matches inside a word, unless it starts with =.
names:
  # Tables
  stays: [admission, stay, stays, visit, encounter, episode, spell, hospitali, inpatient, 입원, 재원, 내원]
  transfers: [transfer, move, moves, movement, change, adt, location, 전동, 전과, 전실, 이동]
  falls: [fall, falls, fell, 낙상]
  incidents: [incident, safety, adverse, accident, 사고, 안전, 사건]
  not_falls: [risk, assess, score, scale, screen, prevent, precaution, morse, hendrich, stratify, 위험, 평가, 사정, 예방]
  diagnoses: [diagnos, diag, dx, problem, condition, icd, 진단, 상병]
  drugs: [drug, drugs, medic, med, meds, mar, emar, rx, prescri, pharm, order, 투약, 처방, 약품]

  # Ids
  stay: [stay, stayid, visit, encounter, enc, encntr, episode, spell, hadm, csn, adm no, adm id, admission id, admission no,
         admission number, case no, case id, account, 입원번호, 내원번호, 접수번호, 입원id, 원무]
  patient: [patient, person, client, subject, mrn, pat, pt, pid, ptno, chart no, hospital no, hospital number, nhs, 환자, 등록번호, 병록번호]
  id: [id, no, num, number, nbr, key, seq, ref, uuid, 번호, 순번]
  # People's names and addresses, and who wrote a row
  personal: [by, user, staff, nurse, author, provider, doctor, clinician, reporter, surname, first name, last name, full name,
             patient name, address, phone, email, 성명, 이름, 환자명, 작성자, 입력자, 기록자, 보고자, 간호사, 의사, 주소, 전화]

  # Times
  admitted: [admit, admission, adm, in, intime, start, begin, arriv, from, 입원, 입실, 내원]
  discharged: [disch, dis, dc, dsch, out, outtime, end, ended, endtime, depart, left, until, 퇴원, 퇴실]
  born: [birth, born, dob, 생년, 출생]
  time: [observ, obs, occur, event, fell, fall, taken, given, done, perform, administ, admin, assess, measur, rated, effective,
         charttime, start, begin, onset, opened, in, intime, moved, transfer, 발생, 시행, 측정, 투약, 관찰, 시작, 평가, 사정, 낙상, 전동]
  planned: [due, sched, plan, planned, expect, estimat, 예정]
  recorded: [record, entered, entry, saved, store, filed, creat, insert, documented, logged, report, signed, written, updat, modif,
             입력, 기록, 작성, 등록, 저장, 보고, 수정]
  stop: [stop, stoptime, end, ended, endtime, enddate, closed, finish, until, resolv, discontinu, out, outtime, 종료, 중단, 중지]
  retracted: [retract, void, voided, struck, withdraw, cancel, delet, error, invalid, 취소, 삭제, 철회]

  # Places, and which one of a stay's or a move's
  ward: [ward, unit, careunit, 병동]
  department: [dept, department, service, specialty, speciality, 진료과]
  first: [admit, admission, adm, first, initial, 입원, 최초]
  last: [disch, dis, dc, last, final, current, 퇴원, 최종, 현재]
  left: [from, prev, previous, prior, old, source, 이전, 전출]

  # The rest
  age: [age, 나이, 연령]
  sex: [sex, gender, 성별]
  urgency: [urgen, urgent, emergency, elective, route, admission type, admit type, adm type, admission method, 입원경로, 응급]
  code: [code, cd, item, itemid, concept, drug, medication, medicine, med, product, statement, row, event, form, test, parameter, measure, question,
         observation, finding, diagnos, dx, procedure, intervention, 코드, 항목, 약품, 진술문, 진단, 상병]
  label: [name, nm, label, desc, descr, display, title, 명]
  system: [system, vocabulary, terminology, 체계]
  value: [value, val, result, entry, answer, response, points, score, total, rating, reading, 값, 결과, 점수]
  negated: [negat, 부정]
  status: [status, =state, version, cancel, delet, void, voided, error, valid, active, given, administered, near miss, 상태, 취소, 삭제, 시행여부, 투약여부]
  kind: [type, kind, category, class, 구분, 유형, 종류, 분류]
  outcome: [outcome, action, result, 결과, 여부]
  injury: [injur, harm, severity, 손상, 상해, 위해]

# Cells that mark a column as one of statuses.
statuses: [given, not given, administered, held, refused, omitted, missed, cancelled, canceled, completed, done, not done, planned,
           entered in error, deleted, final, preliminary, admission, discharge, 투약, 미투약, 시행, 미시행, 보류, 거부, 취소, 완료]

injuries:
  none: [none, no harm, no injury, 없음, 손상없음, 손상 없음]
  minor: [minor, mild, 경증, 경미]
  moderate: [moderate, 중등도, 중등증]
  major: [major, severe, 중증]
  death: [death, fatal, 사망]
  unknown: [unknown, 미상]

# A system's names, and the shape of its codes. Local codes seldom have a `telling` shape.
systems:
  ATC: {names: [atc], shape: '[A-Z]\d\d[A-Z]{1,2}(\d\d)?', telling: yes}
  LOINC: {names: [loinc], shape: '\d{4,6}-\d', telling: yes}
  ICD-10: {names: [icd, icd10, kcd], shape: '[A-Z]\d\d\.?[\dA-Z]{0,4}'}
  NANDA-I: {names: [nanda], shape: '\d{1,5}'}
  NIC: {names: [nic], shape: '\d{3,4}'}
  NOC: {names: [noc], shape: '\d{3,4}'}
  ICNP: {names: [icnp], shape: '\d{8}'}
  SNOMED CT: {names: [snomed, sct], shape: '\d{6,18}'}
