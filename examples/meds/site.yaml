# The MIMIC-IV demo in MEDS, with the maps of ../mimic4. ../README.md says where to get the files.
name: MIMIC-IV demo in MEDS
time_zone: UTC
export:
  standard: meds
  path: ../../../shared/data/mimic4_meds
  # MEDS has no stays, but this conversion adds their id.
  stay_column: hadm_id

stays: {view: stays}
transfers: {view: transfers}

events:
  person: {view: static}
  admission:
    view: events
    keep: {part_1: HOSPITAL_ADMISSION}
    covers: {silence: any}

  chart_answers:
    view: events
    columns: {value: text_value}
    covers: &intensive_care
      # The shifts spread 100 patients over a century, so a quiet day is not an outage.
      silence: any
      wards:
        - Cardiac Vascular Intensive Care Unit (CVICU)
        - Coronary Care Unit (CCU)
        - Medical Intensive Care Unit (MICU)
        - Medical/Surgical Intensive Care Unit (MICU/SICU)
        - Neuro Intermediate
        - Neuro Stepdown
        - Neuro Surgical Intensive Care Unit (Neuro SICU)
        - Surgical Intensive Care Unit (SICU)
        - Trauma SICU (TSICU)

  chart_numbers:
    view: events
    covers: *intensive_care

  # A dose is coded MEDICATION//drug//what happened.
  drugs:
    view: events
    columns: {code: part_2}
    covers: {silence: any}
    keep:
      part_1: MEDICATION
      part_3:
        # A dose given
        - Administered
        - Administered Bolus from IV Drip
        - Administered in Other Location
        - Delayed Administered
        - Partial Administered
        # An infusion started, found running, or running until now
        - Started
        - Started in Other Location
        - Delayed Started
        - Restarted
        - Rate Change
        - Confirmed
        - Confirmed in Other Location
        - Delayed Confirmed
        - Stopped
        - Stopped As Directed
        - Stopped in Other Location
        - Stopped - Unscheduled
        - Stopped - Unscheduled in Other Location
        - Delayed Stopped
        # A patch put on or taken off, or a patch or pain pump found in place
        - Applied
        - Applied in Other Location
        - Removed
        - Removed Existing / Applied New
        - Assessed
        - Delayed Assessed

# As in ../mimic4, no record must not mean `no`.
concepts:
  emergency_admission: &needs_a_record {time: {absent: missing}}
  benzodiazepine: *needs_a_record
  hypnotic: *needs_a_record
  antipsychotic: *needs_a_record
  antidepressant: *needs_a_record
  antiepileptic: *needs_a_record
  opioid: *needs_a_record
  diuretic: *needs_a_record
  antihypertensive: *needs_a_record

maps: [map.csv, ../mimic4/map.csv, ../mimic4/infusions.csv, ../drug_names.csv]
