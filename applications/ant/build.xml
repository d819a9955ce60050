<project default="run">
  <target name="jar">
    <javac srcdir="../maven/src/main/java" destdir="${out}" includeantruntime="false"/>
    <copy file="../maven/src/main/resources/text.properties" todir="${out}">
      <filterchain><replaceregex pattern="\$.*" replace="Ant"/></filterchain>
    </copy>
    <jar destfile="${out}/greeter.jar" basedir="${out}">
      <manifest><attribute name="Main-Class" value="greeter.Main"/></manifest>
    </jar>
  </target>
  <target name="run" depends="jar">
    <java jar="${out}/greeter.jar" fork="true" failonerror="true" outputproperty="printed"/>
    <checksum file="${out}/greeter/Main.class" algorithm="SHA-256" property="digest"/>
    <echo message="${printed} ${digest}"/>
  </target>
</project>
