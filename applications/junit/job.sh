# packages: junit5
jars=$(ls /usr/share/java/{junit-platform-*,junit-jupiter-*,opentest4j*,apiguardian-api,picocli,univocity-parsers}.jar | tr '\n' :)
javac -cp "$jars" -d . "$SOURCES/LedgerTest.java"
# One test fails on purpose, so the launcher's status is part of the result.
java -cp "$jars" org.junit.platform.console.ConsoleLauncher -cp . --scan-classpath --disable-ansi-colors >log || echo "status $?"
grep -v 'Test run finished' log
