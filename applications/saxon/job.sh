# packages: libsaxonhe-java
java -cp /usr/share/java/Saxon-HE.jar net.sf.saxon.Transform -it:main -xsl:"$SOURCES/primes.xsl"
