import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import groovy.transform.Canonical
import groovy.xml.MarkupBuilder

trait Priced { BigDecimal price }

@Canonical
class Item implements Priced { String name; int shelf }

Integer.metaClass.cents = { -> delegate / 100 }
def items = (1..3000).collect { new Item(name: "item$it".toString(), shelf: it % 4, price: (it * 7 % 1000).cents()) }
def totals = items.groupBy { it.shelf }.collectEntries { shelf, group -> [shelf, group*.price.sum()] }.sort()
println new JsonSlurper().parseText(JsonOutput.toJson(totals))
new MarkupBuilder().shelves { totals.each { number, total -> shelf(number: number, total) } }
println "\n" + (1..5).collect { new GroovyShell().evaluate("(1..$it).inject(1G) { a, b -> a * b }") }
