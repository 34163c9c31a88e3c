# The outcome here is sepsis, not falls. ../convert.py writes data/, and makes up its dates.
name: Hospital B
time_zone: UTC
outcome: {name: onset of sepsis, plural: onsets of sepsis}
stays:
  file: data/stays.csv
  columns: {stay: record, patient: record, admitted: start, discharged: end, age: age, ward: unit}
  facts: [gender]
events:
  chart:
    file: data/chart.parquet
    columns: {stay: record, time: time, code: variable, value: value}
    unmapped: learn
falls:
  complete: {from: 2000-01-01, until: 2000-12-31}
  reports:
    sepsis:
      file: data/onsets.csv
      columns: {stay: record, time: onset}
leave_out: [earlier_fall]  # a stay ends at its onset
maps: ../map.csv
