# packages: libtomcat10-embed-java libtomcat10-java
java -cp "$(ls /usr/share/java/tomcat10-{embed-core,annotations-api}.jar | tr '\n' :)" "$SOURCES/Server.java"
