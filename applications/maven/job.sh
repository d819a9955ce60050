# packages: maven libmaven-compiler-plugin-java libmaven-resources-plugin-java libmaven-jar-plugin-java
cp -r "$SOURCES"/{pom.xml,src} .
cp -rs /usr/share/maven-repo repository
version() { ls "repository/org/apache/maven/plugins/maven-$1-plugin" | grep '^[0-9]*\.[0-9]*\.[0-9]' | head -1; }
for goal in resources:resources compiler:compile jar:jar; do
    goals+=("org.apache.maven.plugins:maven-${goal%:*}-plugin:$(version "${goal%:*}"):${goal#*:}")
done
mvn --offline --batch-mode -Dmaven.repo.local=repository "${goals[@]}" >&2
jar tf target/greeter-1.0.jar | sort
java -cp target/greeter-1.0.jar greeter.Main
