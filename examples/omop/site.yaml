# Synthea's synthetic patients in OMOP CDM 5.4. ../README.md says how to get the files into data/.
name: Synthea in OMOP
time_zone: America/New_York
export: {standard: omop, path: data}

# The visits' details name no care site, so there are no transfers.
stays: {view: stays}

events:
  # The data has 28 patients over decades, so a quiet day is not an outage.
  observations: {view: observation, covers: &sparse {silence: any}}
  measurements: {view: measurement, covers: *sparse}
  procedures: {view: procedure_occurrence, covers: *sparse}
  devices: {view: device_exposure, covers: *sparse}
  drugs: {view: drug_exposure, covers: *sparse}

maps: map.csv
