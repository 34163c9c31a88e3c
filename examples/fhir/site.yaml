# The MIMIC-IV demo as a FHIR R4 bulk export. ../README.md says where to get the files.
name: MIMIC-IV demo in FHIR
time_zone: America/New_York
export:
  standard: fhir
  path: ../../../shared/data/mimic4_fhir
  # Each encounter is an admission, but its class says how the patient came in.
  admissions: [AMB, EMER, OBSENC, SS]

stays: {view: stays}
transfers: {view: transfers}

events:
  drugs:
    view: medication_administration
    # Shifted dates spread 100 patients over a century, so a quiet day is not an outage.
    covers: {silence: any}
    # Every dose has the status `completed`, given or not. Its method says which, if it has one.
    keep:
      method:
        - ""
        - Administered
        - Administered Bolus from IV Drip
        - Delayed Administered
        - Partial Administered
        - Started
        - Confirmed
        - Stopped
        - Applied
        - Removed Existing / Applied New

# As in ../mimic4, the doses lapse within some stays, so no record must not mean no drug.
concepts:
  benzodiazepine: &needs_a_record {time: {absent: missing}}
  hypnotic: *needs_a_record
  antipsychotic: *needs_a_record
  antidepressant: *needs_a_record
  antiepileptic: *needs_a_record
  opioid: *needs_a_record
  diuretic: *needs_a_record
  antihypertensive: *needs_a_record

maps: [map.csv, formulary.csv, ../drug_names.csv]
