<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output indent="yes"/>
  <xsl:template name="main">
    <primes>
      <xsl:variable name="primes" select="for $n in 2 to 5000 return $n[every $d in 2 to 71 satisfies $d = $n or $n mod $d != 0]"/>
      <xsl:for-each-group select="$primes" group-by=". mod 10">
        <xsl:sort select="current-grouping-key()"/>
        <ending digit="{current-grouping-key()}" count="{count(current-group())}" last="{format-integer(current-group()[last()], 'w')}"/>
      </xsl:for-each-group>
    </primes>
  </xsl:template>
</xsl:stylesheet>
