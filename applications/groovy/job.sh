# packages: groovy
groovy "$SOURCES/report.groovy"
groovy --indy "$SOURCES/report.groovy"
