# packages: scala
scalac -nobootcp -usejavacp -d . "$SOURCES/Queens.scala"
java -cp .:/usr/share/java/scala-library.jar Queens
