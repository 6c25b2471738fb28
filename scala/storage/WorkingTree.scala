package org.apache.spark.sql.bundle

import java.io.IOException
import java.nio.file.{Files, Path => LocalPath, Paths}

import scala.jdk.CollectionConverters._

/** Keeps what an overwrite removes from the bundle, as `working_tree.py` does for Python. */
object WorkingTree {
  private val OurFolder = ".databricks"

  /** Whether it was the user's, and so has been moved out of the way. */
  def setAside(storage: Storage, place: LocalPath): Boolean =
    treeOf(storage, place) match {
      case Some(`place`) =>
        throw new IOException(
          s"$place is the bundle's own folder, which a local run does not remove"
        )
      case Some(tree) if Files.exists(place) && !isSparksOwn(tree.relativize(place), place) =>
        val kept = Files.move(place, newFolderIn(tree).resolve(place.getFileName))
        System.out.println(s"${tree.relativize(place)} was in the bundle, and is kept at $kept")
        true
      case _ => false
    }

  private def treeOf(storage: Storage, place: LocalPath): Option[LocalPath] =
    if (place.startsWith(storage.folder) || names(place).contains(OurFolder)) None
    else storage.ownFolders.map(Paths.get(_)).filter(place.startsWith).minByOption(_.getNameCount)

  /** What an earlier write left, or this one's scratch files. */
  private def isSparksOwn(fromTree: LocalPath, place: LocalPath): Boolean =
    if (names(fromTree).exists(it => it == "_temporary" || it.startsWith(".spark-staging"))) true
    else if (Files.isDirectory(place)) place.toFile.list().forall(isOutputName)
    else isOutputName(place.getFileName.toString)

  private def isOutputName(name: String): Boolean =
    name.matches("_SUCCESS|part-\\d+.*|\\..*\\.(crc|tmp)")

  private def names(path: LocalPath): Seq[String] = path.iterator.asScala.map(_.toString).toSeq

  private def newFolderIn(tree: LocalPath): LocalPath = {
    val removed = Files.createDirectories(tree.resolve(OurFolder).resolve("removed"))
    Files.writeString(removed.resolve(".gitignore"), "*\n")
    Files.createTempDirectory(removed, "")
  }
}
