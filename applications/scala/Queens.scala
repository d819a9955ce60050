object Queens extends App {
  case class Queen(row: Int, column: Int) {
    def attacks(other: Queen) = column == other.column || (row - other.row).abs == (column - other.column).abs
  }

  def place(size: Int, row: Int): Stream[List[Queen]] =
    if (row == 0) Stream(Nil)
    else for (rest <- place(size, row - 1); column <- 1 to size if !rest.exists(Queen(row, column).attacks)) yield Queen(row, column) :: rest

  for (size <- 4 to 8) println(s"$size: ${place(size, size).size} solutions, first ${place(size, size).head.map(_.column).mkString}")
}
